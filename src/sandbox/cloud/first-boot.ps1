Set-Content "$env:ProgramData\tdscript-deadline" $expiresAt
$watchdog = {
    while ($true) {
        Start-Sleep 2
        $expiresAt = Get-Content "$env:ProgramData\tdscript-deadline"
        if ($expiresAt -and [DateTimeOffset]::UtcNow.ToUnixTimeSeconds() -ge [long]$expiresAt) { Stop-Computer -Force }
    }
}
$encoded = [Convert]::ToBase64String([Text.Encoding]::Unicode.GetBytes("$watchdog"))
$action = New-ScheduledTaskAction -Execute powershell.exe -Argument "-NoProfile -EncodedCommand $encoded"
$settings = New-ScheduledTaskSettingsSet -ExecutionTimeLimit (New-TimeSpan)
Register-ScheduledTask tdscript-watchdog -Action $action -Settings $settings -User SYSTEM -Trigger (New-ScheduledTaskTrigger -AtStartup) -Force
Start-ScheduledTask tdscript-watchdog

$sshDirectory = "$env:ProgramData\ssh"
New-Item -ItemType Directory -Force $sshDirectory
Remove-Item "$sshDirectory\ssh_host_ed25519_key*" -Force
[IO.File]::WriteAllBytes("$sshDirectory\ssh_host_ed25519_key", [Convert]::FromBase64String($hostKey))
Add-Content "$sshDirectory\administrators_authorized_keys" $clientKey -Encoding ascii
foreach ($file in 'ssh_host_ed25519_key', 'administrators_authorized_keys') {
    # SYSTEM and Administrators, in any language.
    icacls.exe "$sshDirectory\$file" /inheritance:r /grant '*S-1-5-18:F' /grant '*S-1-5-32-544:F'
}
Restart-Service sshd
