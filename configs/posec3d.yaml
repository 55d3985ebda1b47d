# PoseC3D: heatmap volumes of COCO's 17 joints.
train:
  - {type: UniformSampleFrames, clip_len: 48}
  - {type: PoseCompact, hw_ratio: 1}
  - {type: Resize, size: 64, convention: mmaction2}
  - {type: RandomResizedCrop, size: 56, scale: [0.56, 1.0], convention: mmaction2}
  - {type: Flip, layout: coco}
  - {type: GeneratePoseTarget}
  - {type: FormatShape, input_format: NCTHW}
val:
  - {type: UniformSampleFrames, clip_len: 48}
  - {type: PoseCompact, hw_ratio: 1}
  - {type: Resize, size: 64, convention: mmaction2}
  - {type: CenterCrop, size: 64, convention: mmaction2}
  - {type: GeneratePoseTarget}
  - {type: FormatShape, input_format: NCTHW}
test:
  - {type: UniformSampleFrames, clip_len: 48, num_clips: 10}
  - {type: PoseCompact, hw_ratio: 1}
  - {type: Resize, size: 64, convention: mmaction2}
  - {type: CenterCrop, size: 64, convention: mmaction2}
  - {type: GeneratePoseTarget, double: true}
  - {type: FormatShape, input_format: NCTHW}
