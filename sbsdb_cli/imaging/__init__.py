"""Operations on planes of pixels, which know nothing of any method or file."""
