package xam

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// The Kinect sensor, and other devices that are not connected.

func addSensor(table *kernel.Table) {
	const noSensor = "No sensor is connected."
	table.Add(row.Alike(noSensor, row.Always(uint32(0)),
		"XamIsNuiUIActive", "XamNuiIsDeviceReady", "XamNuiIsChatMicEnabled", "XamNuiHudIsEnabled", "XamNuiHudGetEngagedTrackingID",
		"XamNuiHudGetInitializeFlags", "XamIsNuiAutomationEnabled", "XamIsNatalPlaybackEnabled", "XamVoiceGetMicArrayStatus")...)
	table.Add(row.Alike(noSensor, row.Always(uint32(abi.ResultFail)),
		"XamUserNuiGetUserIndexForBind", "XamNuiCameraTiltGetStatus", "XamNuiCameraElevationGetAngle", "XamNuiCameraGetTiltControllerType",
		"XamNuiIdentityEnrollForSignIn", "XamNuiIdentityAbort", "XamXStudioRequest")...)
	table.Add(row.Alike("No portal is connected.", row.Always(abi.ErrorDeviceNotConnected.HResult()),
		"XamInputNonControllerGetRaw", "XamInputNonControllerSetRaw")...)
	table.Add(
		row.Answers("XamUserNuiGetUserIndex", noSensor, abi.ErrorNoSuchUser.HResult()),
		row.Answers("XamUserNuiEnableBiometric", noSensor, invalidArgument),
		row.Answers("XamNuiGetDepthCalibration", noSensor, abi.HResult(abi.StatusNoSuchFile)),
		row.Answers("XamNuiCameraSetFlags", noSensor, abi.ErrorDeviceNotConnected.HResult()),
		row.Answers("XamNuiSkeletonGetBestSkeletonIndex", noSensor, int32(-1)),
		row.Answers("XamNuiIdentityGetSessionId", noSensor, uint64(1)),
		row.Answers("XamShowNuiGuideUI", noSensor, abi.HResult(abi.ErrorAccessDenied)),
		row.Ignored("XamNuiPlayerEngagementUpdate", noSensor),
		row.Partial("XamNuiGetDeviceStatus", noSensor, func(t *kernel.Thread, a struct{ statusOut abi.Ptr }) abi.HResult {
			const notConnected = 0xC0050006
			t.WriteStruct(a.statusOut, [6]uint32{})
			return notConnected
		}),
		row.Partial("XamNuiHudSetEngagedTrackingID", noSensor, func(_ *kernel.Thread, a struct{ tracking uint32 }) abi.HResult {
			return abi.ResultFail * abi.HResult(abi.Bit(a.tracking != 0))
		}),
		row.Partial("XamNuiHudGetVersions", noSensor, row.Proc(func(t *kernel.Thread, a struct{ firstOut, secondOut abi.Ptr }) {
			for _, out := range [...]abi.Ptr{a.firstOut, a.secondOut} {
				if out != 0 {
					t.Write64(out, 0)
				}
			}
		})),
		row.Partial("XamUserNuiGetUserIndexForSignin", noSensor, func(t *kernel.Thread, a struct{ userOut abi.Ptr }) abi.HResult {
			if !isSignedIn(t, userXUID) {
				return abi.ErrorAccessDenied.HResult()
			}
			t.Write32(a.userOut, 0)
			return abi.ResultOK
		}),
	)
}
