"""Sites and files in, tidy frames out."""
