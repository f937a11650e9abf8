# Each rank holds the whole model, and takes a share of each batch.
_target_: ladon.train.DataParallel
bucket_mb: 25
