-- Drives `tdscript lsp` through Neovim's client, with the documented configuration. Run by scripts/test-editors.
local directory = vim.fs.dirname(vim.fs.abspath(arg[0]))
local project = vim.fn.tempname()
assert(vim.system({ "cp", "-r", directory .. "/project", project }):wait().code == 0)
vim.cmd("filetype on | syntax on")
dofile(directory .. "/../../editors/neovim/tdscript.lua")

local TIMEOUT_MS = 60000

local function wait_until(description, get_value)
  local value
  local function poll()
    value = get_value()
    return value and true or false
  end
  assert(vim.wait(TIMEOUT_MS, poll, 10), "timed out waiting for " .. description)
  return value
end

local function assert_equal(actual, expected)
  assert(vim.deep_equal(actual, expected), vim.inspect(actual) .. " is not " .. vim.inspect(expected))
end

local function open_file(name)
  vim.cmd.edit({ project .. "/" .. name, bang = true })
  wait_until("the client", function() return vim.lsp.get_clients({ bufnr = 0 })[1] end)
end

local function move_cursor_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "c") > 0, text .. " is not in the buffer")
end

local function request_at_cursor(method)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local parameters = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return client:request_sync("textDocument/" .. method, parameters, TIMEOUT_MS, 0).result
end

--- Waits for one diagnostic that contains `message`, and returns the text that Neovim underlines.
local function wait_for_underline(message)
  local diagnostic = wait_until(message, function()
    local diagnostics = vim.diagnostic.get(0)
    return #diagnostics == 1 and diagnostics[1].message:find(message, 1, true) and diagnostics[1]
  end)
  return vim.api.nvim_buf_get_text(0, diagnostic.lnum, diagnostic.col, diagnostic.end_lnum, diagnostic.end_col, {})[1]
end

-- The default prompt would end a headless Neovim with the exit code 0.
vim.ui.select = function(items, _, on_choice) on_choice(items[1], 1) end

local function apply_quick_fix(expected_line)
  vim.lsp.buf.code_action()
  wait_until(expected_line, function() return vim.trim(vim.api.nvim_get_current_line()) == expected_line end)
  wait_until("no diagnostics", function() return #vim.diagnostic.get(0) == 0 end)
end

local shown_messages = {}
vim.lsp.handlers["window/showMessage"] = function(_, parameters) table.insert(shown_messages, parameters.message) end

--- Runs the lens on the cursor's line, and returns the message that the server shows.
local function run_lens()
  wait_until("a lens", function()
    local row = vim.fn.line(".") - 1
    return vim.iter(vim.lsp.codelens.get({ bufnr = 0 })):any(function(entry) return entry.lens.range.start.line == row end)
  end)
  vim.lsp.codelens.run()
  return wait_until("the result", function() return table.remove(shown_messages) end)
end

local function run_test(name, body)
  body()
  io.stdout:write("ok  " .. name .. "\n")
end

run_test("diagnostics and quick fixes after an emoji, with each line ending and a byte order mark", function()
  for index, content in ipairs({ 'print("😀é"); opn("/");\n', '\u{feff}print("😀é"); opn("/");\r\n', '\r\nprint("😀é"); opn("/");\r\n' }) do
    local name = "encoding" .. index .. ".rhai"
    assert(vim.fn.writefile(vim.split(content, "\n"), project .. "/" .. name, "b") == 0)
    open_file(name)
    assert_equal(wait_for_underline("no function `opn`"), 'opn("/")')
    move_cursor_to("opn")
    apply_quick_fix('print("😀é"); open("/");')
  end
end)

run_test("completion, hover and signatures in a file that is not saved", function()
  open_file("new.rhai")
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { 'find("😀").fill("a", #{ })' })
  move_cursor_to("fill")
  assert(vim.iter(request_at_cursor("completion")):any(function(item) return item.label == "click" end))
  assert(request_at_cursor("hover").contents.value:find("Replaces a field's value.", 1, true))
  move_cursor_to("}")
  assert_equal(vim.tbl_map(function(item) return item.label end, request_at_cursor("completion")), { "timeout" })
  local lines, range = vim.lsp.util.convert_signature_help_to_markdown_lines(request_at_cursor("signatureHelp"), "rhai")
  assert_equal(lines[range[1] + 1]:sub(range[2] + 1, range[4]), "options?: Map")
end)

run_test("outline, and definition across an import", function()
  open_file("profile.rhai")
  assert_equal(vim.fn.synIDattr(vim.fn.synID(10, 6, 1), "name"), "javaScriptLineComment")
  local symbols = vim.lsp.util.symbols_to_items(request_at_cursor("documentSymbol"), 0, "utf-16")
  assert_equal(vim.tbl_map(function(item) return item.lnum end, symbols), { 3, 4, 11 })
  move_cursor_to("edit_profile")
  vim.lsp.buf.definition()
  wait_until("the module", function() return vim.api.nvim_buf_get_name(0):find("lib/pages.rhai", 1, true) end)
  assert_equal(vim.fn.expand("<cword>"), "edit_profile")
end)

run_test("a lens runs a test, and its suggested phrase repairs it", function()
  open_file("profile.rhai")
  move_cursor_to('test "has a typo"')
  assert(run_lens():find('^1 failed in .*profile.rhai:12:.*"Save chnges button" not found'))
  assert_equal(wait_for_underline("The last run failed"), '"Save chnges button"')
  move_cursor_to("chnges")
  apply_quick_fix('pages::edit_profile("😀"); find("Save changes button").click();')
  move_cursor_to('test "has a typo"')
  assert(run_lens():find("^1 passed"))
end)
