//! The remote machine that a test's options request, and the driver for its display.

use std::path::PathBuf;

use crate::config::{Options, Project};
use crate::deadline::Deadline;
use crate::driver::desktop::{DesktopDriver, connect_vnc_display};
use crate::error::{Error, Result};
use crate::files::DATA_DIRECTORY;
use crate::ocr::Tesseract;
use crate::runtime::Runtime;
use crate::sandbox::{CloudAccount, MachineSpec, RemoteMachine, SandboxRegistry};

/// The remote machine of one test, acquired lazily.
pub struct RemoteMachineSlot {
    account: CloudAccount,
    registry: SandboxRegistry,
    script_directory: PathBuf,
    acquired: Option<(RemoteMachine, Options)>,
}

impl RemoteMachineSlot {
    pub fn new(project: &Project, script_directory: PathBuf, runtime: &Runtime) -> Self {
        let account =
            CloudAccount { environment: project.environment.clone(), runtime: runtime.clone() };
        let registry = SandboxRegistry::new(&project.root.join(DATA_DIRECTORY));
        Self { account, registry, script_directory, acquired: None }
    }

    /// Returns an error if `options` request an invalid machine.
    pub fn is_requested(&self, options: &Options) -> Result<bool> {
        Ok(self.acquired.is_some() || MachineSpec::from_options(options, &self.registry)?.is_some())
    }

    pub fn is_reconnected(&self) -> bool {
        self.acquired.as_ref().is_some_and(|(machine, _)| machine.is_reconnected())
    }

    pub fn get_machine(&mut self) -> Option<&mut RemoteMachine> {
        self.acquired.as_mut().map(|(machine, _)| machine)
    }

    /// Returns `None` if the test runs locally.
    pub fn acquire_machine(
        &mut self,
        options: &Options,
        deadline: &Deadline,
    ) -> Result<Option<&mut RemoteMachine>> {
        if let Some((_, initial_options)) = &self.acquired {
            if initial_options.machine != options.machine
                || initial_options.browser.environment != options.browser.environment
            {
                return Err(Error::script("Cannot change the machine options or `environment`: the test is already on a machine.")
                    .with_help("Move `options(...)` to the top of the file."));
            }
        } else if let Some(spec) = MachineSpec::from_options(options, &self.registry)? {
            let Self { account, registry, script_directory, .. } = self;
            let machine = RemoteMachine::acquire(
                spec,
                options,
                account,
                registry,
                script_directory,
                deadline,
            )?;
            self.acquired = Some((machine, options.clone()));
        }
        Ok(self.get_machine())
    }

    pub fn connect_desktop(
        &mut self,
        options: &Options,
        deadline: &Deadline,
    ) -> Result<Option<DesktopDriver>> {
        let environment = self.account.environment.clone();
        let Some(machine) = self.acquire_machine(options, deadline)? else { return Ok(None) };
        let password = environment.get("TD_VNC_PASSWORD").filter(|password| !password.is_empty());
        let display =
            connect_vnc_display(machine.connect_vnc(deadline)?, &machine.name, password, deadline)?;
        let ocr = Tesseract::find(&environment, &options.desktop.ocr_languages);
        Ok(Some(DesktopDriver::new(display, ocr)))
    }
}
