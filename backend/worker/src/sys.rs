//! The system calls that have no safe wrapper. All of the worker's `unsafe` is here.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod separation;

use std::ffi::{CStr, CString};
use std::{mem, ptr};

#[cfg(target_os = "linux")]
pub(crate) use {linux::*, separation::Mounts};

use crate::user::JobUser;

/// Looks a user up by name, or by number. The account's name comes first.
pub(crate) fn find_user(name: &str) -> Option<(String, JobUser)> {
    let text = CString::new(name).ok()?;
    let mut strings = vec![0; 64 * 1024];
    let (buffer, length) = (strings.as_mut_ptr(), strings.len());
    let mut found = ptr::null_mut();
    // SAFETY: a zeroed `passwd` is valid, and every pointer outlives the call.
    let entry = unsafe {
        let mut entry = mem::zeroed();
        match name.parse() {
            Ok(uid) => libc::getpwuid_r(uid, &mut entry, buffer, length, &mut found),
            Err(_) => libc::getpwnam_r(text.as_ptr(), &mut entry, buffer, length, &mut found),
        };
        entry
    };
    // SAFETY: the name of an entry that was found is a terminated string in the buffer.
    let name = (!found.is_null()).then(|| unsafe { CStr::from_ptr(entry.pw_name) })?;
    Some((name.to_string_lossy().into(), JobUser { uid: entry.pw_uid, gid: entry.pw_gid }))
}

/// How many members a group lists, if there is such a group.
pub(crate) fn group_size(name: &str) -> Option<u32> {
    let name = CString::new(name).ok()?;
    let mut strings = vec![0; 1 << 20];
    let mut found = ptr::null_mut();
    // SAFETY: a zeroed `group` is valid, and every pointer outlives the call. The members of an
    // entry that was found are a list in the buffer that ends with a null.
    unsafe {
        let mut entry: libc::group = mem::zeroed();
        libc::getgrnam_r(
            name.as_ptr(),
            &mut entry,
            strings.as_mut_ptr(),
            strings.len(),
            &mut found,
        );
        let is_end = |index: &u32| entry.gr_mem.add(*index as usize).read_unaligned().is_null();
        (!found.is_null()).then(|| (0..u32::MAX).find(is_end))?
    }
}
