vim.filetype.add({ extension = { rhai = "rhai" } })
vim.lsp.config("tdscript", {
  cmd = { "tdscript", "lsp" },
  filetypes = { "rhai" },
  root_markers = { "tdscript.toml", ".git" },
})
vim.lsp.enable("tdscript")
vim.lsp.codelens.enable(true)
-- Neovim has no syntax file for Rhai, and JavaScript's is close.
vim.api.nvim_create_autocmd("Syntax", { pattern = "rhai", command = "runtime! syntax/javascript.vim" })
