train: [{type: SampleProposals, clip_len: 2, num_proposals: 2}, {type: FormatShape, input_format: NPTCHW}]
val: [{type: SampleAVAFrames, clip_len: 2, frame_interval: 2}, {type: VideoToTensor}, {type: AutoResizedCrop, size: 4, scale: [1.5, 1.5]}]
test: [{type: SampleFrames, clip_len: 2, num_clips: 2, target_fps: 30}, {type: AudioFeatureSelector, fixed_length: 4}]
