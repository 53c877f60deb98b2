package validate

var arm = &ISA{}
