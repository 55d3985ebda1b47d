# VideoMAE: 16 frames at stride 4. 5 clips in 3 crops for testing.
train:
  - {type: SampleFrames, clip_len: 16, frame_interval: 4}
  - {type: Resize, size: 256, convention: mmaction2}
  - {type: RandomResizedCrop, size: 224, convention: mmaction2}
  - {type: Flip}
  - {type: VideoToTensor}
  - {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
  - {type: FormatShape, input_format: NCTHW}
val:
  - {type: SampleFrames, clip_len: 16, frame_interval: 4}
  - {type: Resize, size: 224, convention: mmaction2}
  - {type: CenterCrop, size: 224, convention: mmaction2}
  - {type: VideoToTensor}
  - {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
  - {type: FormatShape, input_format: NCTHW}
test:
  - {type: SampleFrames, clip_len: 16, frame_interval: 4, num_clips: 5}
  - {type: Resize, size: 224, convention: mmaction2}
  - {type: ThreeCrop, size: 224}
  - {type: VideoToTensor}
  - {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
  - {type: FormatShape, input_format: NCTHW}
