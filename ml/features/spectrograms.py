"""The paper's two features, with its authors' settings."""

import kaldi_native_fbank
import numpy as np
import torch
from librosa.filters import mel
from torch import Tensor

from earmark.audio.decoding import Samples
from ml.features.extractor import Extractor

RATE = 44_100
WINDOW = 300


class LogMel(Extractor):
    """128 mel bands from 12 to 8,000 Hz, of 40 ms every 20 ms, as the natural log of power."""

    name = "lms128"
    rate = RATE
    window = WINDOW

    FFT, LENGTH, SHIFT = 2048, 1764, 882
    FLOOR = float(np.spacing(1))  # Digital silence has no logarithm.

    def __init__(self) -> None:
        self.hann = torch.hann_window(self.LENGTH)
        self.filters = torch.from_numpy(
            mel(sr=RATE, n_fft=self.FFT, n_mels=128, fmin=12, fmax=8000, htk=True)
        )

    def extract(self, samples: Samples) -> Tensor:
        spectrum = torch.stft(
            torch.from_numpy(samples),
            self.FFT,
            self.SHIFT,
            self.LENGTH,
            self.hann,
            pad_mode="constant",
            return_complex=True,
        )
        power = spectrum.real.square() + spectrum.imag.square()
        return torch.log(power.T @ self.filters.T + self.FLOOR)


class Filterbank(Extractor):
    """Kaldi's filterbank: 64 bands from 64 to 3,800 Hz, of 25 ms every 10 ms."""

    name = "fbank64"
    rate = RATE
    window = WINDOW

    FULL_SCALE = 2**15  # Kaldi reads samples as 16-bit integers.
    LENGTH = RATE * 25 // 1000

    def extract(self, samples: Samples) -> Tensor:
        options = kaldi_native_fbank.FbankOptions()
        options.frame_opts.samp_freq = RATE
        options.frame_opts.window_type = "hamming"
        options.frame_opts.dither = 0
        options.mel_opts.num_bins = 64
        options.mel_opts.low_freq = 64
        options.mel_opts.high_freq = 3800
        bank = kaldi_native_fbank.OnlineFbank(options)
        padded = np.pad(samples, (0, max(0, self.LENGTH - len(samples))))
        bank.accept_waveform(RATE, (padded * self.FULL_SCALE).tolist())
        bank.input_finished()
        return torch.from_numpy(np.stack([bank.get_frame(i) for i in range(bank.num_frames_ready)]))


SPECTROGRAMS: dict[str, type[Extractor]] = {"lms128": LogMel, "fbank64": Filterbank}
