"""The running editor, through its built-in server or Ozmium's."""
