# Temporal Segment Networks: one frame from each of 8 segments, and 25 in ten crops for testing.
train:
  - {type: SampleFrames, clip_len: 1, num_clips: 8}
  - {type: Resize, size: 256, convention: mmaction2}
  - {type: MultiScaleCrop, input_size: 224, scales: [1, 0.875, 0.75, 0.66], num_fixed_crops: 5}
  - {type: Resize, size: [224, 224], convention: mmaction2}
  - {type: Flip}
  - {type: VideoToTensor}
  - {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
  - {type: FormatShape, input_format: NCHW}
val:
  - {type: SampleFrames, clip_len: 1, num_clips: 8}
  - {type: Resize, size: 256, convention: mmaction2}
  - {type: CenterCrop, size: 224, convention: mmaction2}
  - {type: VideoToTensor}
  - {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
  - {type: FormatShape, input_format: NCHW}
test:
  - {type: SampleFrames, clip_len: 1, num_clips: 25}
  - {type: Resize, size: 256, convention: mmaction2}
  - {type: TenCrop, size: 224}
  - {type: VideoToTensor}
  - {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
  - {type: FormatShape, input_format: NCHW}
