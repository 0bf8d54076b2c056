"""What the end of a file's name says about it."""

RECORD_SUFFIX = ".sbsdb.json"
TIFF_SUFFIXES = frozenset({".tif", ".tiff"})
JPEG_SUFFIXES = frozenset({".jpg", ".jpeg"})
IMAGE_SUFFIXES = TIFF_SUFFIXES.union(
    JPEG_SUFFIXES, {".png", ".bmp", ".pgm", ".ppm", ".pbm", ".pnm", ".webp", ".jp2", ".tga"}
)
LOSSLESS_VIDEO_SUFFIXES = frozenset({".mkv", ".avi"})
VIDEO_SUFFIXES = LOSSLESS_VIDEO_SUFFIXES | {".mp4", ".mov"}
UNWRITABLE_VIDEO_SUFFIXES = frozenset({".webm", ".gif", ".mpg", ".mpeg", ".m4v", ".ts", ".mts"}).union(
    {".flv", ".wmv", ".ogv", ".3gp", ".y4m", ".264", ".h264"}
)
# What a folder's videos are known by. A file that is named itself may have any suffix.
CLIP_SUFFIXES = (VIDEO_SUFFIXES | UNWRITABLE_VIDEO_SUFFIXES).union(
    {".m2ts", ".mxf", ".asf", ".dav", ".vob", ".dv", ".265", ".h265", ".hevc", ".mjpeg", ".mjpg", ".nut"}
)
