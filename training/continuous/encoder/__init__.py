"""Training an encoder on hours of speech. `run.train_encoder` puts the steps together."""
