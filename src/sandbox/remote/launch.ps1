# A process started over SSH on Windows has no desktop, but a scheduled task of the logged-in user does.
$base = Join-Path ([IO.Path]::GetTempPath()) $name
Set-Content -LiteralPath "$base.ps1" -Value @"
$writePidFile
`$base = `$PSCommandPath -replace '\.ps1$'
Remove-Item -LiteralPath `$PSCommandPath
try {
    & { `$ErrorActionPreference = 'Stop'; $start } *>&1 | Out-File -LiteralPath "`$base.log"
    `$code = `$LASTEXITCODE
} catch {
    "`$_" | Out-File -Append -LiteralPath "`$base.log"
    `$code = 127
}
Set-Content -LiteralPath "`$base.code" -Value `$code
"@
$arguments = "-WindowStyle Hidden -NoProfile -ExecutionPolicy Bypass -File `"$base.ps1`""
$user, $program, $arguments = (whoami), [Environment]::ProcessPath, $arguments | ForEach-Object { [Security.SecurityElement]::Escape($_) }
Set-Content -LiteralPath "$base.xml" -Encoding unicode -Value @"
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Principals><Principal id="Author"><UserId>$user</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT${timeoutSeconds}S</ExecutionTimeLimit>
    <Priority>4</Priority>
  </Settings>
  <Actions Context="Author"><Exec><Command>$program</Command><Arguments>$arguments</Arguments></Exec></Actions>
</Task>
"@
# The ScheduledTasks cmdlets use CIM, which Windows denies to a standard user over SSH.
$null = schtasks /create /tn $name /xml "$base.xml"
if ($LASTEXITCODE -eq 0) { $null = schtasks /run /tn $name }
if ($LASTEXITCODE -ne 0) { throw "schtasks could not start the task $name (exit code $LASTEXITCODE)." }
$expiresAt = (Get-Date).AddSeconds(15)
while (Test-Path -LiteralPath "$base.ps1") {
    if ((Get-Date) -gt $expiresAt) { throw "The application did not start within 15 s. Check that $(whoami) is logged in to the desktop." }
    Start-Sleep -Milliseconds 50
}
Wait-Process -Id (Get-Content -LiteralPath "$base.pid") -ErrorAction Ignore
Get-Content -LiteralPath "$base.log" -Tail 40 -ErrorAction Ignore
exit [int](Get-Content -LiteralPath "$base.code")
