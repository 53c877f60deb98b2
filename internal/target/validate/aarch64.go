package validate

var aarch64 = &ISA{}
