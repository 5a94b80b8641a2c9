# A mock of schtasks.exe that stores tasks in the directory `tasks`. A file `deny` there makes it fail.
$operation, $nameSwitch, $name, $lastSwitch, $xmlPath = $args
$directory = New-Item -ItemType Directory -Force (Join-Path $env:ProgramData tasks)
$taskPath = Join-Path $directory $name
if ($nameSwitch -ne '/tn' -or (Test-Path (Join-Path $directory deny))) { exit 1 }
switch ("$operation $lastSwitch".Trim()) {
    '/create /xml' {
        $document = [xml]::new()
        $document.Load($xmlPath)
        $null = [Xml.XmlConvert]::ToTimeSpan($document.Task.Settings.ExecutionTimeLimit)
        # Any other logon type has no desktop, or needs a password.
        if ($document.Task.Principals.Principal.LogonType -ne 'InteractiveToken') { exit 1 }
        Copy-Item $xmlPath $taskPath
    }
    '/run' {
        $action = ([xml](Get-Content -Raw $taskPath)).Task.Actions.Exec
        Start-Process $action.Command ($action.Arguments -replace '-WindowStyle Hidden')
    }
    '/delete /f' { Remove-Item $taskPath }
    default { exit 1 }
}
exit 0
