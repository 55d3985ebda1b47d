//! A video whose one decode for today's sample also makes the entries of later samples.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::budget::Claim;
use super::entry::{Content, Entry, Header, VideoFacts, charge_for, estimated_bytes, pass_to_keep};
use super::region::FrameRegion;
use super::{Key, Reopen, Store};
use crate::error::Result;
use crate::geometry::Size;
use crate::media::{DecodeHint, FrameSource, Visitor};
use crate::pixels::{StoredFrame, Values};
use crate::sample::{Encoded, FirstPass, Renderer, Request};

/// An entry to be made.
pub(crate) struct EntryOrder {
    pub key: Key,
    pub request: Request,
    pub times: BTreeMap<usize, Duration>,
}

/// Called once the orders have been dealt with, with whether the video turned out to be damaged.
type Done = Box<dyn FnOnce(bool) + Send>;

pub(crate) struct FillingVideo {
    video: Arc<Encoded>,
    facts: VideoFacts,
    store: Arc<Store>,
    reopen: Reopen,
    /// The first visit takes these.
    orders: Vec<EntryOrder>,
    done: Option<Done>,
}

impl FillingVideo {
    pub fn new(
        video: Arc<Encoded>,
        facts: VideoFacts,
        orders: Vec<EntryOrder>,
        store: Arc<Store>,
        reopen: Reopen,
        done: Done,
    ) -> Self {
        Self {
            video,
            facts,
            store,
            reopen,
            orders,
            done: Some(done),
        }
    }

    fn finish(&mut self, is_damaged: bool) {
        if let Some(done) = self.done.take() {
            done(is_damaged);
        }
    }
}

impl FrameSource for FillingVideo {
    fn frame_count(&self) -> usize {
        self.facts.frame_count
    }

    fn size(&self) -> Size {
        self.facts.size
    }

    fn is_truncated(&self) -> bool {
        self.facts.is_truncated
    }

    fn original_size(&self) -> Option<Size> {
        self.facts.original_size
    }

    fn rate(&self) -> Option<f64> {
        self.facts.rate()
    }

    fn times(&mut self, indices: &[usize]) -> Result<Option<Vec<Duration>>> {
        self.video.lock().times(indices)
    }

    fn visit(&mut self, indices: &[usize], hint: DecodeHint, visit: &mut Visitor) -> Result<()> {
        let orders = std::mem::take(&mut self.orders);
        let store = Arc::clone(&self.store);
        // Orders are nearest first, and one that does not fit would be decoded for anyway.
        let mut drafts: Vec<Draft> = orders
            .iter()
            .map_while(|order| Draft::start(order, &store))
            .collect();
        if drafts.is_empty() {
            self.finish(false);
            return self.video.lock().visit(indices, hint, visit);
        }

        let mut all = BTreeSet::from_iter(indices.iter().copied());
        all.extend(drafts.iter().flat_map(|draft| &draft.order.request.frames));
        let size = self.facts.size;
        let mut shown = BTreeSet::new();
        let outcome = self.video.lock().visit(
            &Vec::from_iter(all),
            DecodeHint::whole(size),
            &mut |index, frame| {
                drafts.retain_mut(|draft| draft.add(index, frame, size, &store).is_some());
                if indices.binary_search(&index).is_ok() {
                    shown.insert(index);
                    visit(index, frame)?;
                }
                Ok(())
            },
        );

        match outcome {
            Ok(()) => {
                for draft in drafts {
                    store.put(draft.order.key, draft.into_entry(self.facts));
                }
                self.finish(false);
                Ok(())
            }
            // The damage may lie only in a later sample's frames. Today's gets the decode that it
            // would have had without a cache, and so fails exactly when it would have.
            Err(error) if error.is_bad_sample() => {
                drop(drafts);
                self.finish(true);
                self.video = (self.reopen)()?;
                self.video.lock().visit(indices, hint, &mut |index, frame| {
                    if shown.contains(&index) {
                        Ok(())
                    } else {
                        visit(index, frame)
                    }
                })
            }
            Err(error) => Err(error),
        }
    }
}

/// An entry while its frames arrive.
struct Draft<'a> {
    order: &'a EntryOrder,
    form: Form<'a>,
    pixels: Vec<u8>,
    claim: Claim,
}

enum Form<'a> {
    Regions(Vec<FrameRegion>),
    Rendered {
        pass: &'a FirstPass,
        renderer: Box<Renderer<'a>>,
        input_frames: Vec<usize>,
    },
}

impl<'a> Draft<'a> {
    /// `None` if there is no room for it.
    fn start(order: &'a EntryOrder, store: &Store) -> Option<Self> {
        let claim = store.claim(estimated_bytes(&order.request))?;
        let Some(pass) = pass_to_keep(&order.request) else {
            let regions = Vec::with_capacity(order.request.frames.len());
            return Some(Self {
                order,
                form: Form::Regions(regions),
                pixels: Vec::new(),
                claim,
            });
        };
        let pixels = bytemuck::try_zeroed_vec(pass.output_bytes()).ok()?;
        let form = Form::Rendered {
            pass,
            renderer: Box::new(pass.renderer()),
            input_frames: pass.input_frames(),
        };
        Some(Self {
            order,
            form,
            pixels,
            claim,
        })
    }

    /// Takes what it needs of a frame. `None` if the entry must be given up.
    fn add(
        &mut self,
        index: usize,
        frame: &StoredFrame,
        upright: Size,
        store: &Store,
    ) -> Option<()> {
        let request = &self.order.request;
        if request.frames.binary_search(&index).is_err() {
            return Some(());
        }
        match &mut self.form {
            Form::Regions(regions) => {
                let region = FrameRegion::of(index, frame, request.region, upright)?;
                // Only a frame shows how many bytes the video has for each pixel.
                let more = region.len() * (request.frames.len() - regions.len());
                if self.pixels.len() + region.len() > self.pixels.capacity() {
                    store.raise(
                        &mut self.claim,
                        charge_for(request, self.pixels.len() + more),
                    )?;
                    self.pixels.try_reserve_exact(more).ok()?;
                }
                region.cut(frame, &mut self.pixels);
                regions.push(region);
            }
            Form::Rendered {
                pass,
                renderer,
                input_frames,
            } => {
                let mut out = Values::from_bytes(&mut self.pixels, pass.dtype())?;
                for (position, _) in input_frames
                    .iter()
                    .enumerate()
                    .filter(|(_, input)| **input == index)
                {
                    renderer.render(position, frame, &mut out);
                }
            }
        }
        Some(())
    }

    fn into_entry(self, video: VideoFacts) -> Entry {
        let content = match self.form {
            Form::Regions(mut frames) => {
                frames.shrink_to_fit();
                let region = self.order.request.region;
                let top = region.top as usize;
                let left = region.left as usize;
                Content::Regions {
                    rows: top..top + region.size.height,
                    columns: left..left + region.size.width,
                    frames,
                }
            }
            Form::Rendered { pass, .. } => Content::Rendered {
                fingerprint: pass.fingerprint(),
            },
        };
        let header = Header {
            video,
            times: self.order.times.clone(),
            content,
        };
        Entry {
            header,
            pixels: self.pixels,
            claim: Some(self.claim),
        }
    }
}
