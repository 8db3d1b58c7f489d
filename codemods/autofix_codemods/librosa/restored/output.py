"""What `librosa.output` had."""

import numpy
import scipy.io.wavfile


def write_wav(path, y, sr, norm=False):
    """Writes a signal, with its channels first, to a WAV file of the array's own dtype."""
    peak = numpy.abs(y).max() if norm and y.dtype.kind == "f" else 0
    samples = y / peak if peak else y
    is_stereo = samples.ndim > 1 and len(samples) == 2
    scipy.io.wavfile.write(path, sr, samples.T if is_stereo else samples)
