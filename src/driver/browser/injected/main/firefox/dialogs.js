// Firefox runs the driver's calls while a dialog is open. Its action is unfinished until the dialog has returned.

for (const name of ["alert", "confirm", "prompt"]) {
  wrapMethod(window, name, (native, self, args) => {
    const context = getCurrentContext();
    trackWork(args, context, { subject: "a dialog", level: "ready" });
    try {
      return invoke(native, self, args);
    } finally {
      enterContext(context);
      untrackWork(args);
    }
  });
}
