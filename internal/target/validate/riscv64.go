package validate

var riscv64 = &ISA{}
