// Sends the form with a file that was dropped on the page, or recorded with the microphone.
const form = document.getElementById("recording-form");

function send(file) {
  const transfer = new DataTransfer();
  transfer.items.add(file);
  form.elements.recording.files = transfer.files;
  form.requestSubmit();
}

function acceptDrops(zone) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") send(event.dataTransfer.files[0]);
    });
  }
}

async function record(button) {
  // Browsers clean a microphone up for calls, which removes the very sounds to be captioned.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices?.getUserMedia({ audio }).catch(() => null);
  document.getElementById("no-microphone").hidden = Boolean(stream);
  if (!stream) return;
  const recorder = new MediaRecorder(stream);
  const idle = button.textContent;
  recorder.addEventListener("dataavailable", ({ data }) => {
    stream.getTracks().forEach((track) => track.stop());
    button.textContent = idle;
    button.ariaPressed = false;
    send(new File([data], `microphone.${data.type.match(/\/(\w+)/)?.[1] ?? "webm"}`));
  });
  recorder.start();
  button.textContent = button.dataset.stop;
  button.ariaPressed = true;
  await clicked(button);
  recorder.stop();
}

function clicked(button) {
  return new Promise((resolve) => button.addEventListener("click", resolve, { once: true }));
}

async function recordOnRequest(button) {
  for (;;) {
    await clicked(button);
    await record(button);
  }
}

if (form) {
  acceptDrops(form.querySelector(".drop"));
  recordOnRequest(document.getElementById("record"));
}
