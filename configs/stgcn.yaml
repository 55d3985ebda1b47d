# ST-GCN on NTU RGB+D's joints. For another stream, set feats to b, jm or bm.
train:
  - {type: PreNormalize3D}
  - {type: GenSkeFeat, dataset: nturgb+d, feats: [j]}
  - {type: UniformSampleFrames, clip_len: 100, num_clips: 1}
  - {type: FormatGCNInput, num_person: 2}
val:
  - {type: PreNormalize3D}
  - {type: GenSkeFeat, dataset: nturgb+d, feats: [j]}
  - {type: UniformSampleFrames, clip_len: 100, num_clips: 1}
  - {type: FormatGCNInput, num_person: 2}
test:
  - {type: PreNormalize3D}
  - {type: GenSkeFeat, dataset: nturgb+d, feats: [j]}
  - {type: UniformSampleFrames, clip_len: 100, num_clips: 10}
  - {type: FormatGCNInput, num_person: 2}
