package abi

// AlertsVariable is what a safepoint polls. To a translator it is a variable like any other.
const AlertsVariable = "__pnacl_alerts"
