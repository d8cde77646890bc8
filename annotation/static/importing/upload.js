// Sends files to an import a few at a time, so that a lost connection costs one request.

const FILES_AT_ONCE = 50;
const BYTES_AT_ONCE = 32 * 2 ** 20;

function setUp(form) {
  const part = (selector) => form.querySelector(selector);
  const { maxBytes, tooLarge, failed } = form.dataset;
  const urls = { ...form.dataset }; // `create` makes a project too, and answers with its addresses.
  let { batch } = form.dataset;
  let waiting = [];
  let isSending = false;

  function post(url, body, onProgress = () => {}) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest(); // fetch cannot report an upload's progress.
      request.open("POST", url);
      request.responseType = "json";
      request.setRequestHeader("X-CSRFToken", form.elements.csrfmiddlewaretoken.value);
      request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
      request.onloadend = () => {
        if (request.status >= 200 && request.status < 300) resolve(request.response);
        else reject(new Error(request.response?.detail ?? failed));
      };
      request.send(body);
    });
  }

  function show({ error = "" } = {}) {
    part(".drop").hidden = isSending;
    part("[data-sending]").hidden = !isSending;
    part("[role=alert]").hidden = !error;
    part("[data-error]").textContent = error;
    part("[data-retry]").hidden = !waiting.length;
  }

  async function createImport() {
    const body = new FormData();
    const inFolder = waiting.find(({ path }) => /\/|\.zip$/i.test(path));
    if (urls.create && inFolder) body.append("folder", inFolder.path.split(/\/|\.zip$/i)[0]);
    const created = await post(urls.create ?? urls.imports, body);
    Object.assign(urls, created.urls);
    return created.id;
  }

  async function sendWaiting() {
    const total = sizeOf(waiting);
    const count = waiting.length;
    let sent = 0;
    batch ||= await createImport();
    while (waiting.length) {
      const group = nextGroup(waiting);
      const body = new FormData();
      for (const { file, path } of group) {
        body.append("file", file, "file");
        body.append("path", path);
      }
      await post(`${urls.imports}${batch}/files/`, body, (share) => {
        const done = (sent + share * sizeOf(group)) / (total || 1);
        const files = `${count - waiting.length + Math.floor(share * group.length)} / ${count}`;
        part("progress").value = done;
        part("[data-status]").textContent = `${Math.floor(100 * done)}% · ${files}`;
      });
      sent += sizeOf(group);
      waiting = waiting.slice(group.length);
    }
    await post(`${urls.previews ?? urls.imports}${batch}/preview/`);
  }

  async function send(entries) {
    if (isSending || !entries.length) return;
    const huge = entries.find(({ file }) => file.size > Number(maxBytes));
    if (huge) return show({ error: `${tooLarge} ${huge.path}` });
    [waiting, isSending] = [entries, true];
    show();
    try {
      await sendWaiting();
      isSending = false;
      location.assign(`${urls.pages}${batch}/`);
    } catch (error) {
      isSending = false;
      show({ error: error.message });
    }
  }

  form.addEventListener("change", ({ target }) => {
    send([...target.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
    target.value = "";
  });
  part("[data-retry]").addEventListener("click", () => send(waiting));
  addEventListener("beforeunload", (event) => isSending && event.preventDefault());
  addEventListener("dragleave", () => form.classList.remove("over"));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  addEventListener("drop", async (event) => {
    event.preventDefault();
    form.classList.remove("over");
    const dropped = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
    send((await Promise.all(dropped.filter(Boolean).map(filesUnder))).flat());
  });
}

function sizeOf(entries) {
  return entries.reduce((sum, { file }) => sum + file.size, 0);
}

function nextGroup(entries) {
  let bytes = 0;
  const fits = ({ file }, place) => (bytes += file.size) <= BYTES_AT_ONCE || place === 0;
  return entries.slice(0, FILES_AT_ONCE).filter(fits);
}

async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const children = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!children.length) return found.flat();
    found.push(...(await Promise.all(children.map(filesUnder))));
  }
}

document.querySelectorAll("[data-uploader]").forEach(setUp);
