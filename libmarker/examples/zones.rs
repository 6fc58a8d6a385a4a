// Marks a loop through libtracemark.so. Try: rustc zones.rs && sudo tracemark record -- ./zones
use std::ffi::CString;
use std::marker::PhantomData;
use std::os::raw::{c_char, c_int};
use std::panic::Location;
use std::time::Duration;

#[link(name = "tracemark")]
extern "C" {
    fn tracemark_is_active() -> c_int;
    fn tracemark_zone_begin(name: *const c_char, file: *const c_char, line: c_int);
    fn tracemark_zone_end();
    fn tracemark_frame();
    fn tracemark_message(text: *const c_char);
    fn tracemark_counter(name: *const c_char, value: f64);
}

fn c(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

/// Ends its zone when it is dropped. The pointer keeps it on its thread.
struct Zone(PhantomData<*const ()>);

#[track_caller]
fn zone(name: &str) -> Option<Zone> {
    if unsafe { tracemark_is_active() } == 0 {
        return None;
    }
    let at = Location::caller();
    unsafe { tracemark_zone_begin(c(name).as_ptr(), c(at.file()).as_ptr(), at.line() as c_int) };
    Some(Zone(PhantomData))
}

impl Drop for Zone {
    fn drop(&mut self) {
        unsafe { tracemark_zone_end() }
    }
}

fn main() {
    unsafe { tracemark_message(c("level loaded").as_ptr()) };
    for frame in 0..10 {
        unsafe { tracemark_frame() };
        let _update = zone("update");
        {
            let _physics = zone("physics");
            std::thread::sleep(Duration::from_millis(2));
        }
        unsafe { tracemark_counter(c("speed").as_ptr(), f64::from(frame) / 2.0) };
    }
}
