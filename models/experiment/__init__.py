"""A transfer experiment in memory: split, pretrain, adapt and score."""
