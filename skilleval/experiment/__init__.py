"""What commands share: the subject, arms, sampling, stages, schedulers and writing models."""
