// Replaces a Windows browser under Wine: relays the pipes in `--remote-debugging-io-pipes` to the
// loopback port RELAY_PORT, where browser_server.mjs starts a real browser.
#include <stdio.h>
#include <stdlib.h>
#include <winsock2.h>

static SOCKET connection;

static DWORD WINAPI relay_commands(void *command_pipe) {
  char buffer[65536];
  DWORD length;
  while (ReadFile(command_pipe, buffer, sizeof buffer, &length, NULL)) send(connection, buffer, length, 0);
  ExitProcess(0);
}

int main(int argc, char **argv) {
  unsigned read_handle = 0, write_handle = 0;
  for (int index = 1; index < argc; index++) {
    sscanf(argv[index], "--remote-debugging-io-pipes=%u,%u", &read_handle, &write_handle);
  }
  WSADATA winsock;
  WSAStartup(MAKEWORD(2, 2), &winsock);
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(atoi(getenv("RELAY_PORT")))};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  connection = socket(AF_INET, SOCK_STREAM, 0);
  if (connect(connection, (struct sockaddr *)&address, sizeof address)) return 1;

  CreateThread(NULL, 0, relay_commands, ULongToHandle(read_handle), 0, NULL);
  char buffer[65536];
  DWORD written;
  for (int length; (length = recv(connection, buffer, sizeof buffer, 0)) > 0;) {
    if (!WriteFile(ULongToHandle(write_handle), buffer, length, &written, NULL)) return 1;
  }
  return 0;
}
