"""A TIFF page's samples -> grey or RGB pixels."""

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from sbsdb_cli.core.frames import Array

RAMP_STEP = 16  # 8-bit levels; the colours of a display LUT change by less from one entry to the next
LUMA_TAG, BLACK_AND_WHITE_TAG = 529, 532
BT601_LUMA = (299, 1000, 587, 1000, 114, 1000)  # as fractions
JPEG_COMPRESSIONS = (6, 7, 33007, 34892)  # whose decoder gives RGB


def _is_display_lut(palette: Array) -> bool:
    """A ramp of colours that only shows the data, and not a picture's own colours in any order."""
    used = palette[: np.flatnonzero(palette.any(axis=1)).max(initial=0) + 1].astype(np.int32)
    return len(used) > 1 and bool(np.abs(np.diff(used, axis=0)).sum(axis=1).mean() < RAMP_STEP)


def _ratios(terms: tuple[int, ...]) -> Array:
    return np.divide(terms[::2], terms[1::2])


def _rgb_of_ycbcr(page: tifffile.TiffPage, samples: Array) -> Array:
    """By section 21 of TIFF 6.0."""
    white = np.iinfo(samples.dtype).max
    middle = white // 2 + 1
    full_range = (0, 1, white, 1, *(middle, 1, white, 1) * 2)
    zero, top = _ratios(page.tags.valueof(BLACK_AND_WHITE_TAG, full_range)).reshape(3, 2).T
    scaled = (samples[..., :3] - zero) * (np.array([white, middle - 1, middle - 1]) / (top - zero))
    luma, cb, cr = np.moveaxis(scaled, -1, 0)
    of_red, of_green, of_blue = _ratios(page.tags.valueof(LUMA_TAG, BT601_LUMA))
    red, blue = luma + cr * (2 - 2 * of_red), luma + cb * (2 - 2 * of_blue)
    green = (luma - of_red * red - of_blue * blue) / of_green
    return np.rint(np.dstack([red, green, blue]).clip(0, white)).astype(samples.dtype)


def is_subsampled(page: tifffile.TiffPage) -> bool:
    """Whether it is YCbCr with less chroma than luma, which tifffile decodes only from JPEG."""
    is_raw_ycbcr = page.photometric == PHOTOMETRIC.YCBCR and page.compression not in JPEG_COMPRESSIONS
    return is_raw_ycbcr and page.subsampling not in (None, (1, 1))


def pixels_of(page: tifffile.TiffPage, samples: Array) -> Array:
    """Grey or RGB, channels last."""
    if samples.shape != page.shape or not samples.size:
        raise ValueError("the page's pixels do not fit its description")
    if page.axes == "SYX":
        samples = np.moveaxis(samples, 0, -1)
    elif page.axes not in ("YX", "YXS"):
        raise ValueError(f"pages with the axes {page.axes} are not pictures")
    match page.photometric:
        case PHOTOMETRIC.PALETTE if page.colormap is not None:
            palette = (page.colormap.T >> 8).astype(np.uint8)
            return samples if _is_display_lut(palette) else palette[samples]
        # ImageJ writes this for its inverting LUT, and leaves the data as they are.
        case PHOTOMETRIC.MINISWHITE if samples.dtype.kind in "bu" and not page.parent.is_imagej:
            return ~samples if samples.dtype.kind == "b" else (1 << page.bitspersample) - 1 - samples
        case PHOTOMETRIC.SEPARATED:
            white = np.iinfo(samples.dtype).max
            paper = 1 - samples / white
            return np.rint(paper[..., :3] * paper[..., 3:4] * white).astype(samples.dtype)
        case PHOTOMETRIC.YCBCR if samples.ndim == 3 and page.compression not in JPEG_COMPRESSIONS:
            return _rgb_of_ycbcr(page, samples)
        case PHOTOMETRIC.CIELAB | PHOTOMETRIC.ICCLAB | PHOTOMETRIC.ITULAB:
            raise ValueError("its colours are in L*a*b*; save it as RGB")
    return samples
