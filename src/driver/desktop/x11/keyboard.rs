//! Types any text on any layout. A character that the layout lacks is mapped to an unused keycode.

use std::time::Duration;

use x11rb::connection::Connection;
use x11rb::protocol::xkb::{self, Group};
use x11rb::protocol::xproto::{ConnectionExt, Keycode, Keysym, ModMask};

use super::ewmh::InputSynchronizer;
use super::server::XServer;
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::desktop::backend::InputStatus;
use crate::driver::desktop::keysym;
use crate::driver::{Key, KeyCombination};
use crate::error::{Error, Result};

/// Timeout for an application to process the keys typed so far.
const TYPING_TIMEOUT: Duration = Duration::from_secs(30);

/// The delay used instead if the application cannot be pinged.
const TYPING_DELAY: Duration = Duration::from_millis(200);

const NO_SYMBOL: Keysym = 0;

/// The server's keyboard mapping, including the keycodes that typing has remapped.
#[derive(Default)]
pub(super) struct Keymap {
    /// The unshifted and shifted keysym of each keycode in the first layout.
    entries: Vec<(Keycode, [Keysym; 2])>,
    /// The keycodes that the layout does not use.
    spare_keycodes: Vec<Keycode>,
    /// The remapped keycodes pressed since the last input sync. An application translates a keycode
    /// only when it processes the event, so these must not be remapped yet.
    pending_keycodes: Vec<Keycode>,
}

/// Sends the key events of one input action.
pub(super) struct Keyboard<'a> {
    keymap: &'a mut Keymap,
    server: &'a mut XServer,
    synchronizer: &'a mut InputSynchronizer,
    deadline: &'a Deadline,
}

impl Keymap {
    /// Unmaps the keycodes that typing has remapped.
    pub fn restore_mapping(&self, server: &XServer) -> Result<()> {
        for &keycode in &self.spare_keycodes {
            server.connection().change_keyboard_mapping(1, keycode, 1, &[NO_SYMBOL])?;
        }
        Ok(server.connection().flush()?)
    }

    fn reload_mapping(&mut self, server: &XServer) -> Result<()> {
        let connection = server.connection();
        let (min_keycode, max_keycode) =
            (connection.setup().min_keycode, connection.setup().max_keycode);
        let mapping =
            connection.get_keyboard_mapping(min_keycode, max_keycode - min_keycode + 1)?.reply()?;
        let rows = (min_keycode..=max_keycode)
            .zip(mapping.keysyms.chunks(usize::from(mapping.keysyms_per_keycode).max(1)));
        let previous_entries = std::mem::take(&mut self.entries);
        let previous_spares = std::mem::take(&mut self.spare_keycodes);
        // GTK and Chromium ignore the lowest keycode.
        for (keycode, row) in rows.skip(1) {
            let levels = [row[0], row.get(1).copied().unwrap_or(NO_SYMBOL)];
            let is_still_remapped =
                previous_spares.contains(&keycode) && previous_entries.contains(&(keycode, levels));
            if is_still_remapped || row.iter().all(|&keysym| keysym == NO_SYMBOL) {
                self.spare_keycodes.push(keycode);
            }
            self.entries.push((keycode, levels));
        }
        Ok(())
    }

    fn find_keycode(&self, keysym: Keysym, is_shifted: bool) -> Option<(Keycode, bool)> {
        let entry =
            self.entries.iter().find(|(_, levels)| levels[usize::from(is_shifted)] == keysym);
        entry.map(|(keycode, _)| (*keycode, is_shifted))
    }

    fn find_free_keycode(&self) -> Option<Keycode> {
        self.spare_keycodes.iter().copied().find(|keycode| !self.pending_keycodes.contains(keycode))
    }
}

impl<'a> Keyboard<'a> {
    /// Reloads `keymap`, because the test may have changed the layout since the last action.
    pub fn new(
        keymap: &'a mut Keymap,
        server: &'a mut XServer,
        synchronizer: &'a mut InputSynchronizer,
        deadline: &'a Deadline,
    ) -> Result<Self> {
        keymap.reload_mapping(server)?;
        Ok(Self { keymap, server, synchronizer, deadline })
    }

    pub fn type_text(&mut self, text: &str) -> Result<()> {
        self.run_without_locks(|keyboard| {
            keysym::from_text(text)
                .into_iter()
                .try_for_each(|keysym| keyboard.send_keystroke(&[keysym]))
        })
    }

    pub fn press_combination(&mut self, combination: KeyCombination) -> Result<()> {
        let keysyms = keysym::from_combination(combination);
        if combination.key == Some(Key::Named("CapsLock")) {
            return self.send_keystroke(&keysyms);
        }
        self.run_without_locks(|keyboard| keyboard.send_keystroke(&keysyms))
    }

    /// Runs `action` in the first layout group with Caps Lock off, then restores both.
    fn run_without_locks(&mut self, action: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (device, no_modifiers) = (xkb::ID::USE_CORE_KBD.into(), ModMask::from(0u8));
        let set_locks = |server: &XServer, modifiers: ModMask, group: Group| {
            let (connection, mask) = (server.connection(), ModMask::LOCK | ModMask::SHIFT);
            xkb::latch_lock_state(
                connection,
                device,
                mask,
                modifiers & mask,
                true,
                group,
                no_modifiers,
                false,
                0,
            )
            .map(drop)
        };
        let previous = xkb::get_state(self.server.connection(), device)?.reply()?;
        set_locks(self.server, no_modifiers, Group::M1)?;
        let result = action(self);
        set_locks(self.server, previous.locked_mods, previous.locked_group)?;
        result
    }

    /// Presses `keysyms` in order, then releases them in reverse order.
    fn send_keystroke(&mut self, keysyms: &[Keysym]) -> Result<()> {
        self.deadline.check()?;
        self.set_keys(keysyms, true)?;
        self.set_keys(keysyms, false)
    }

    /// Presses `keysyms` in order, or releases them in reverse order.
    pub fn set_keys(&mut self, keysyms: &[Keysym], is_down: bool) -> Result<()> {
        let mut keycodes = Vec::new();
        for &keysym in keysyms {
            let (keycode, is_shifted) = self.resolve_keysym(keysym)?;
            if is_shifted && !keysyms.contains(&keysym::SHIFT) {
                keycodes.push(self.resolve_keysym(keysym::SHIFT)?.0);
            }
            keycodes.push(keycode);
        }
        if !is_down {
            keycodes.reverse();
        }
        keycodes.iter().try_for_each(|&keycode| self.server.send_key(keycode, is_down))
    }

    /// Returns the keycode that produces `keysym`, and whether it requires Shift.
    fn resolve_keysym(&mut self, keysym: Keysym) -> Result<(Keycode, bool)> {
        // The second level of a keypad key depends on Num Lock.
        let shifted =
            self.keymap.find_keycode(keysym, true).filter(|_| !keysym::KEYPAD.contains(&keysym));
        let existing = self.keymap.find_keycode(keysym, false).or(shifted);
        let (keycode, is_shifted) = match existing {
            Some(existing) => existing,
            None => (self.remap_spare_keycode(keysym)?, false),
        };
        if self.keymap.spare_keycodes.contains(&keycode)
            && !self.keymap.pending_keycodes.contains(&keycode)
        {
            self.keymap.pending_keycodes.push(keycode);
        }
        Ok((keycode, is_shifted))
    }

    fn remap_spare_keycode(&mut self, keysym: Keysym) -> Result<Keycode> {
        if self.keymap.find_free_keycode().is_none() {
            let status = self.synchronizer.sync_input(
                self.server,
                get_instant_after(TYPING_TIMEOUT),
                self.deadline,
            )?;
            if status == InputStatus::Unknown {
                self.deadline.sleep(TYPING_DELAY)?;
            }
            self.keymap.pending_keycodes.clear();
        }
        let keycode = self.keymap.find_free_keycode().ok_or_else(|| {
            Error::infrastructure("Cannot type a character: the keyboard layout lacks it and has no unused keycode to remap.")
        })?;
        self.server.connection().change_keyboard_mapping(1, keycode, 2, &[keysym; 2])?;
        if let Some((_, levels)) =
            self.keymap.entries.iter_mut().find(|(candidate, _)| *candidate == keycode)
        {
            *levels = [keysym; 2];
        }
        Ok(keycode)
    }
}
