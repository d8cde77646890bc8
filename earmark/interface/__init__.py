"""The functions and classes that `import earmark` offers."""
