"""What the end of a file's name says about it."""

RECORD_SUFFIX = ".sbsdb.json"
TIFF_SUFFIXES = frozenset({".tif", ".tiff"})
IMAGE_SUFFIXES = TIFF_SUFFIXES | {
    ".png",
    ".jpg",
    ".jpeg",
    ".bmp",
    ".pgm",
    ".ppm",
    ".pbm",
    ".pnm",
    ".webp",
    ".jp2",
    ".tga",
}
LOSSLESS_VIDEO_SUFFIXES = frozenset({".mkv", ".avi"})
VIDEO_SUFFIXES = LOSSLESS_VIDEO_SUFFIXES | {".mp4", ".mov"}
UNWRITABLE_VIDEO_SUFFIXES = frozenset(
    {
        ".webm",
        ".gif",
        ".mpg",
        ".mpeg",
        ".m4v",
        ".ts",
        ".mts",
        ".flv",
        ".wmv",
        ".ogv",
        ".3gp",
        ".y4m",
        ".264",
        ".h264",
    }
)
