package host

// This file repeats toolchain/runtime/embed/embed.h, which explains each name. A test compares the two.

import "sync/atomic"

const (
	channelCount  = 1024
	pageSize      = 1 << 16
	memorySize    = 1 << 30
	hostFunctions = 1 << 30
	openOffset    = 16
	maxParameters = 20
	serverStop    = 0
)

const (
	exportMalloc = iota
	exportFree
	exportClose
	_
	_
	firstExport
)

const (
	commandStart = iota + 1
	commandAddCaller
	commandRunThread
	commandCall
	commandResume
)

const (
	eventReturned = iota + 1
	eventUnwinding
	eventThreadEnded
	eventFailed
	eventHostCall
	eventRead
	eventWrite
	eventNewThread
)

const (
	failureTrapped = iota + 1
	failureExited
	failureSignalled
	failureRefused
	failureStopped
)

const (
	pageRead     = 1
	pageWrite    = 2
	pageUnshared = 64
)

// A frame starts with the function and the signature.
const (
	frameSignature = 8
	frameSlots     = 16
)

type channel struct {
	claimed, turn            atomic.Uint32
	command, event           uint32
	address, size            uint32
	value                    int32
	stackPointer, stackLimit uint32
	_                        [7]uint32
}

type shared struct {
	failure                  atomic.Uint32
	status                   int32
	exports                  uint32
	moduleSize, settingsSize uint32
	stopped                  atomic.Uint32
	_                        [10]uint32
	cause                    [448]byte
	backtrace                [3584]byte
	channels                 [channelCount]channel
	pages                    [1 << 16]byte
}
