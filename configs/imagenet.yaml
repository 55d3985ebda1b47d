# Graphcore's ImageNet pipeline: a random crop and flip for training, and the middle for evaluation.
graphcore:
  input_size: 224
  half_precision: false
  normalize: true
  eightbit: false
  use_bbox_info: false
  fine_tuning: false
