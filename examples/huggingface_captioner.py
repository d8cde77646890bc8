"""An Earmark captioner for a Hugging Face audio-to-text model, such as a fine-tuned Whisper.

[mine]
command = ["/path/to/.venv/bin/python", "/path/to/huggingface_captioner.py", "NAME_OR_FOLDER"]
"""

import json
import math
import sys

import librosa
from transformers import AutoModelForSpeechSeq2Seq, AutoProcessor

processor = AutoProcessor.from_pretrained(sys.argv[1])
model = AutoModelForSpeechSeq2Seq.from_pretrained(sys.argv[1], dtype="float32")
rate = processor.feature_extractor.sampling_rate
most_samples = getattr(processor.feature_extractor, "n_samples", math.inf)  # Whisper hears 30 s.

for line in sys.stdin:
    clip = json.loads(line)
    try:
        samples, _ = librosa.load(clip["path"], sr=rate)
        if len(samples) > most_samples + rate:
            raise ValueError("The model would hear only the start of this clip. Use --window.")
        inputs = processor(audio=samples, sampling_rate=rate, return_tensors="pt")
        tokens = model.generate(**inputs, max_new_tokens=60)
        answer = {"caption": processor.batch_decode(tokens, skip_special_tokens=True)[0]}
    except Exception as error:  # One bad clip should not end the run.
        answer = {"error": repr(error)}
    print(json.dumps({"id": clip["id"], **answer}), flush=True)
