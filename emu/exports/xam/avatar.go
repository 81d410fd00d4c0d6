package xam

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/content"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addAvatar(table *kernel.Table) {
	const noAvatars = "Fails: there are no avatars."
	table.Add(row.Alike(noAvatars, row.Always(abi.ErrorFunctionFailed),
		"XamAvatarGetManifestLocalUser", "XamAvatarGetManifestsByXuid", "XamAvatarGetAssets", "XamAvatarGenerateMipMaps",
		"XamAvatarSetManifest", "XamAvatarLoadAnimation", "XamAvatarEndEnumAssets", "XamAvatarGetMetadataRandom",
		"XamAvatarGetMetadataSignedOutProfileCount", "XamAvatarGetMetadataSignedOutProfile")...)
	table.Add(row.Alike(noAvatars, row.Always(abi.ResultFail),
		"XamAvatarInitialize", "XamAvatarGetAssetsResultSize", "XamAvatarSetCustomAsset", "XamAvatarBeginEnumAssets",
		"XamAvatarGetInstrumentation", "XamAvatarGetAssetIcon", "XamAvatarWearNow", "XamAvatarGetAssetBinary", "XamAvatarReinstallAwardedAsset")...)
	table.Add(row.Alike("There are no avatars.", row.Ignore, "XamAvatarShutdown", "XamAvatarSetMocks")...)
	table.Add(
		row.Answers("XamAvatarEnumAssets", "The list is always empty.", abi.ErrorNoMoreFiles.HResult()),
		row.Answers("XamAvatarManifestGetBodyType", "Always the first.", uint32(1)),
		row.Full("XamAvatarGetInstalledAssetPackageDescription", row.Proc(describeAssetPackage)),
	)
}

// describeAssetPackage names a package for its asset's id.
func describeAssetPackage(t *kernel.Thread, a struct{ asset, contentOut abi.Ptr }) {
	const avatarItem, idSize = 0x9000, 16
	data := content.Data{Type: avatarItem}
	copy(data.FileName[:], fmt.Sprintf("%X", t.ReadBytes(a.asset, idSize)))
	t.WriteStruct(a.contentOut, data)
}
