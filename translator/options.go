package translator

// Options is the former name of Config. The link's --arch is its last user.
type Options = Config
