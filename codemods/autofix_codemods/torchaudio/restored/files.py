"""Reads and writes audio files through soundfile, as torchaudio did before 2.9."""

import types

import soundfile
import torch


def load_audio(
    filepath, frame_offset=0, num_frames=-1, normalize=True, channels_first=True, format=None
):
    """Gives the samples and their rate. Without `normalize`, a WAV file keeps its integers."""
    with soundfile.SoundFile(filepath) as file:
        integers = {"PCM_16": "int16", "PCM_24": "int32", "PCM_32": "int32"}
        is_raw = not normalize and file.format in ("WAV", "WAVEX")
        dtype = integers.get(file.subtype, "float32") if is_raw else "float32"
        file.seek(frame_offset)
        samples = torch.from_numpy(file.read(num_frames or -1, dtype, always_2d=True))
        return samples.t().contiguous() if channels_first else samples, file.samplerate


def load_wav(filepath, frame_offset=0, num_frames=-1, channels_first=True):
    """Gives the samples of a WAV file as floats on the scale of 16 bits, and their rate."""
    samples, rate = load_audio(filepath, frame_offset, num_frames, True, channels_first)
    return samples * 2**15, rate


def save_audio(filepath, src, sample_rate, channels_first=True):
    """Writes samples to a file. A WAV file gets the tensor's own dtype."""
    subtypes = {torch.float32: "FLOAT", torch.int16: "PCM_16", torch.int32: "PCM_32"}
    subtype = subtypes.get(src.dtype) if str(filepath).lower().endswith(".wav") else None
    samples = src.t() if channels_first else src
    soundfile.write(filepath, samples.detach().cpu().numpy(), sample_rate, subtype)


def audio_info(filepath, format=None):
    """Gives a file's `sample_rate`, `num_frames` and `num_channels`."""
    found = soundfile.info(filepath)
    return types.SimpleNamespace(
        sample_rate=found.samplerate, num_frames=found.frames, num_channels=found.channels
    )
