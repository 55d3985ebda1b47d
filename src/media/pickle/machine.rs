//! The pickle stack machine, for the opcodes that build data. Their names are `pickletools`'.

use std::ops::Range;

use super::callable::{Callable, call, set_state};
use super::{Id, Object, Pickle, damaged};
use crate::error::{Result, bail, ensure};
use crate::limits::{MAX_PICKLE_OBJECTS, product_within};

struct Machine {
    pickle: Pickle,
    position: usize,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: Vec<Id>,
}

pub(super) fn run(bytes: Vec<u8>) -> Result<Pickle> {
    ensure!(
        matches!(bytes[..], [0x80, 2..=5, ..]),
        bad_sample,
        "this is not a pickle of protocol 2 to 5"
    );
    let pickle = Pickle {
        bytes,
        objects: vec![Object::None],
        root: 0,
        copies: 0,
    };
    let mut machine = Machine {
        pickle,
        position: 2,
        stack: Vec::new(),
        marks: Vec::new(),
        memo: Vec::new(),
    };
    loop {
        let start = machine.position;
        if machine
            .step()
            .map_err(|error| error.at(format_args!("byte {start}")))?
        {
            return Ok(machine.pickle);
        }
    }
}

/// From two's complement, with the lowest byte first.
fn long_integer(digits: &[u8]) -> Object {
    let sign = if digits.last().is_some_and(|&top| top >= 0x80) {
        -1
    } else {
        0
    };
    if digits.len() <= 8 {
        return Object::Integer(
            digits
                .iter()
                .rfold(sign, |value, &digit| value << 8 | i64::from(digit)),
        );
    }
    Object::Number(digits.iter().rfold(sign as f64, |value, &digit| {
        value * 256.0 + f64::from(digit)
    }))
}

impl Machine {
    /// Runs one opcode, and says whether it was the last.
    fn step(&mut self) -> Result<bool> {
        let object = match self.unsigned(1)? as u8 {
            b'N' => Object::None,
            truth @ (0x88 | 0x89) => Object::Number(f64::from(truth == 0x88)),
            b'K' => Object::Number(self.unsigned(1)? as f64),
            b'M' => Object::Number(self.unsigned(2)? as f64),
            b'J' => Object::Number(f64::from(self.unsigned(4)? as i32)),
            b'G' => Object::Number(f64::from_bits(self.unsigned(8)?.swap_bytes())),
            0x8A => self
                .counted(1)
                .map(|digits| long_integer(&self.pickle.bytes[digits]))?,
            0x8C => Object::Text(self.counted(1)?),
            b'X' => Object::Text(self.counted(4)?),
            0x8D => Object::Text(self.counted(8)?),
            b'C' | b'U' => Object::Bytes(self.counted(1)?),
            b'B' | b'T' => Object::Bytes(self.counted(4)?),
            0x8E | 0x96 => Object::Bytes(self.counted(8)?),
            // A set is read as a list.
            b']' | b')' | 0x8F => Object::List(Vec::new()),
            b'}' => Object::Map(Vec::new()),
            b't' | b'l' | 0x91 => Object::List(self.pop_to_mark()?),
            tuple @ 0x85..=0x87 => Object::List(self.pop_many(usize::from(tuple - 0x84))?),
            b'c' => {
                let [module, name] = [self.line()?, self.line()?]
                    .map(|range| String::from_utf8_lossy(&self.pickle.bytes[range]));
                Object::Callable(Callable::named(&module, &name)?)
            }
            0x93 => {
                let [name, module] = [self.pop()?, self.pop()?]
                    .map(|id| self.pickle.value(id).text().unwrap_or_default());
                Object::Callable(Callable::named(module, name)?)
            }
            // REDUCE and NEWOBJ.
            b'R' | 0x81 => {
                let arguments = self.pop()?;
                let callable = self.pop()?;
                call(&mut self.pickle, callable, arguments)?
            }
            opcode => return self.rearrange(opcode),
        };
        self.stack.push(self.pickle.add(object)?);
        Ok(false)
    }

    /// The opcodes that make no new object.
    fn rearrange(&mut self, opcode: u8) -> Result<bool> {
        match opcode {
            b'.' => self.pickle.root = self.pop()?,
            0x95 => _ = self.unsigned(8)?,
            b'(' => self.marks.push(self.stack.len()),
            b'0' => _ = self.pop()?,
            b'1' => _ = self.pop_to_mark()?,
            b'a' => self.pop_many(1).and_then(|items| self.extend_top(items))?,
            b's' => self.pop_many(2).and_then(|items| self.extend_top(items))?,
            b'e' | b'u' | 0x90 => self
                .pop_to_mark()
                .and_then(|items| self.extend_top(items))?,
            b'q' | b'r' | 0x94 => {
                let slot = if opcode == 0x94 {
                    self.memo.len()
                } else {
                    self.unsigned(if opcode == b'q' { 1 } else { 4 })? as usize
                };
                // Python 2 counts from 1.
                if slot > self.memo.len() + 1 {
                    return Err(damaged());
                }
                self.memo.resize(self.memo.len().max(slot + 1), 0);
                self.memo[slot] = self.top()?;
            }
            b'h' | b'j' => {
                let slot = self.unsigned(if opcode == b'h' { 1 } else { 4 })?;
                self.stack
                    .push(*self.memo.get(slot as usize).ok_or_else(damaged)?);
            }
            b'b' => {
                let state = self.pop()?;
                let target = self.top()?;
                set_state(&mut self.pickle, target, state)?;
            }
            _ => bail!(
                bad_sample,
                "the opcode {opcode:#04x} does not build plain data, or the pickle is damaged"
            ),
        }
        Ok(opcode == b'.')
    }

    fn take(&mut self, len: u64) -> Result<Range<usize>> {
        product_within(
            &[self.pickle.objects.len() + self.marks.len() + self.stack.len()],
            MAX_PICKLE_OBJECTS,
            "objects",
        )?;
        let left = self.pickle.bytes.len() - self.position;
        ensure!(
            len <= left as u64,
            bad_sample,
            "the pickle is truncated: {len} bytes are needed here and {left} are left"
        );
        self.position += len as usize;
        Ok(self.position - len as usize..self.position)
    }

    fn unsigned(&mut self, width: u64) -> Result<u64> {
        let range = self.take(width)?;
        Ok(self.pickle.bytes[range]
            .iter()
            .rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// Bytes that follow their own count.
    fn counted(&mut self, width: u64) -> Result<Range<usize>> {
        let len = self.unsigned(width)?;
        self.take(len)
    }

    fn line(&mut self) -> Result<Range<usize>> {
        let len = self.pickle.bytes[self.position..]
            .iter()
            .take(256)
            .position(|&byte| byte == b'\n')
            .ok_or_else(damaged)?;
        self.take(len as u64 + 1)
            .map(|line| line.start..line.end - 1)
    }

    fn top(&self) -> Result<Id> {
        self.stack.last().copied().ok_or_else(damaged)
    }

    fn pop(&mut self) -> Result<Id> {
        self.stack.pop().ok_or_else(damaged)
    }

    fn pop_many(&mut self, count: usize) -> Result<Vec<Id>> {
        Ok(self
            .stack
            .split_off(self.stack.len().checked_sub(count).ok_or_else(damaged)?))
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Id>> {
        let mark = self.marks.pop().ok_or_else(damaged)?;
        self.pop_many(self.stack.len().checked_sub(mark).ok_or_else(damaged)?)
    }

    fn extend_top(&mut self, items: Vec<Id>) -> Result<()> {
        let top = self.top()?;
        let (Object::List(own) | Object::Map(own)) = &mut self.pickle.objects[top as usize] else {
            return Err(damaged());
        };
        own.extend(items);
        Ok(())
    }
}
