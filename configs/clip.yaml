# The main job: a 16-frame clip to a normalised float tensor of [1, 3, 16, 224, 224].
pipeline:
  - {type: SampleFrames, clip_len: 16, frame_interval: 4}
  - {type: VideoToTensor}
  - {type: AutoResizedCrop, size: 256, scale: [0.6, 1.0]}
  - {type: ResizeVideo, size: 224}
  - {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
  - {type: FormatShape, input_format: NCTHW}
