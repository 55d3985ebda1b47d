train:
- {type: RandomRot, theta: 0.3}
- {type: RandomScale, scale: 0.2}
- {type: GenSkeFeat, dataset: coco, feats: [j, bm], axis: 1}
- {type: UniformSampleFrames, clip_len: 3, num_clips: 2, p_interval: [0.5, 1]}
- {type: FormatGCNInput, num_person: 3, mode: loop}
val:
- {type: PadTo, length: 6}
- {type: PoseCompact, hw_ratio: 1, padding: 0.25}
- {type: Resize, size: 8}
- {type: GeneratePoseTarget, sigma: 0.6, with_limb: true, double: true, scaling: 1}
