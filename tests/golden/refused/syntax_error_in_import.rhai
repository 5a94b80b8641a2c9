import "../modules/syntax_error" as invalid;
