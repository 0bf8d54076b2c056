"""What all parts share: frames, errors, Diffusion Bases and the sliding kernel."""
