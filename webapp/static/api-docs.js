const reference = document.getElementById("reference");
// Without `validatorUrl: null`, the page would ask swagger.io for a badge.
SwaggerUIBundle({ domNode: reference, url: reference.dataset.schema, validatorUrl: null });
