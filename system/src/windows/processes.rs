//! Waits for a program, and knows of the processes that it has left running.
//!
//! This process joins a job, and all that descend from it are then in that job too.

use std::io;
use std::process::{Child, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use windows_sys::Win32::Foundation::{HANDLE, TRUE};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Processes {
    job: HANDLE,
}

impl Processes {
    /// To be called before the program starts.
    pub fn adopt() -> io::Result<Self> {
        // The console tells the program as well, and this process stays to sum up the findings.
        extern "system" fn note_interrupt(_event: u32) -> i32 {
            IS_INTERRUPTED.store(true, Relaxed);
            TRUE
        }
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // A program that asks to leave its job would else fail to start.
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the handler lasts as long as the process, and `limits` is what its class calls for.
        // Where a call fails, those processes that have loaded the driver are still noticed.
        unsafe {
            SetConsoleCtrlHandler(Some(note_interrupt), TRUE);
            let job = CreateJobObjectW(null(), null());
            SetInformationJobObject(job, class, (&raw const limits).cast(), size);
            AssignProcessToJobObject(job, GetCurrentProcess());
            Ok(Self { job })
        }
    }

    pub fn wait(&mut self, mut program: Child) -> io::Result<ExitStatus> {
        program.wait().inspect(|_| IS_INTERRUPTED.store(false, Relaxed))
    }

    /// Whether this process has been asked to end since the program did.
    pub fn is_interrupted(&mut self) -> bool {
        IS_INTERRUPTED.load(Relaxed)
    }

    pub fn any_left(&self) -> bool {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        // SAFETY: `counts` is what the class calls for, and a failure leaves it as it is.
        unsafe {
            QueryInformationJobObject(self.job, class, (&raw mut counts).cast(), size, null_mut())
        };
        counts.ActiveProcesses > 1
    }
}

/// A crash gives a status of 32 bits, whose lowest 8 may be zero.
pub fn status_if_killed(status: ExitStatus) -> Option<u8> {
    status.code().filter(|&code| u8::try_from(code).is_err()).map(|_| u8::MAX)
}
