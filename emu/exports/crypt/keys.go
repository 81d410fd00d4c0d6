package crypt

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// The key vault holds stand-ins, so that what a title seals it can open again.
// None is a console's.

const (
	serialNumberKey = 0x14
	obfuscationKey  = 0x18
	certificateKey  = 0x36

	consoleID       = "\x93\x01\x64\xE6\x07" // as in Xenia
	consoleIDDigits = "245149100000"
)

// keySizes has each key's bytes, by number.
var keySizes = [...]uint32{
	1, 1, 1, 1, 2, 2, 4, 4, 4, 4, 8, 8, 8, 8, 16, 16,
	16, 16, 16, 16, 12, 12, 2, 16, 16, 16, 16, 24, 16, 16, 16, 16,
	16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16,
	16, 16, 16, 0x1D0, 0x390, 0x1D0, 0x1A8, 0x1288, 0x2108, 0x110,
}

func addKeys(table *kernel.Table) {
	const standIn = "The keys are stand-ins, the same in every run."
	table.Add(
		row.Full("XeKeysGetKeyProperties", func(_ *kernel.Thread, a struct{ key uint16 }) uint32 { return uint32(len(keyOf(a.key))) }),
		row.Partial("XeKeysGetKey", standIn, xeKeysGetKey),
		row.Partial("XeKeysHmacSha", standIn, xeKeysHmacSha),
		row.Partial("XeKeysObscureKey", standIn, xeKeysObscureKey),
		row.Partial("XeKeysAesCbcUsingKey", standIn, xeKeysAESCBCUsingKey),
		row.Partial("XeKeysHmacShaUsingKey", standIn, xeKeysHmacShaUsingKey),
		row.Partial("XeKeysGetConsoleID", standIn, xeKeysGetConsoleID),
		row.Partial("XeKeysGetConsoleCertificate", standIn, func(t *kernel.Thread, a struct{ certificateOut abi.Ptr }) abi.Status {
			t.WriteBytes(a.certificateOut, keyOf(certificateKey))
			return abi.StatusSuccess
		}),
		row.Partial("XeKeysConsolePrivateKeySign", "Writes the certificate, and no signature after it.", xeKeysConsolePrivateKeySign),
		row.Partial("XeKeysConsoleSignatureVerification", "Takes any signature to be this console's.",
			func(t *kernel.Thread, a struct{ digest, signature, differenceOut abi.Ptr }) uint32 {
				t.WriteOptional(a.differenceOut, 0)
				return 1
			}),
	)
	table.Add(row.Alike("Fails: its format is not known.", row.Always(uint32(0)), "XeKeysObfuscate", "XeKeysUnObfuscate")...)
}

// keyOf returns nil for a number that has no key. Where Xenia has a stand-in, it is Xenia's.
func keyOf(number uint16) []byte {
	if int(number) >= len(keySizes) {
		return nil
	}
	key := make([]byte, keySizes[number])
	switch {
	case number == serialNumberKey:
		copy(key, "012345678910")
	case number == certificateKey:
		const id, consoleType, date, retail = 0x02, 0x1B, 0x1C, 2
		copy(key[id:], consoleID)
		key[consoleType] = retail
		copy(key[date:], []byte{2, 0, 0, 5, 1, 1, 2, 2})
	case number > obfuscationKey:
		sum := sha256.Sum256(abi.Pack(number))
		copy(key, sum[:])
	}
	return key
}

func xeKeysGetKey(t *kernel.Thread, a struct {
	key    uint16
	keyOut abi.Ptr
	size   abi.SizePtr
}) abi.Status {
	key := keyOf(a.key)
	if key == nil {
		return abi.StatusNotFound
	}
	key = key[:min(uint32(len(key)), t.Read32(abi.Ptr(a.size)))]
	t.WriteBytes(a.keyOut, key)
	t.Write32(abi.Ptr(a.size), uint32(len(key)))
	return abi.StatusSuccess
}

// keyedMACArgs start with a key's number, or the address of an obscured key.
type keyedMACArgs[K uint16 | abi.Ptr] struct {
	key        K
	first      abi.Ptr
	firstSize  uint32
	second     abi.Ptr
	secondSize uint32
	third      abi.Ptr
	thirdSize  uint32
	digestOut  abi.Ptr
	digestSize uint32
}

func (a keyedMACArgs[K]) write(t *kernel.Thread, key []byte) abi.Status {
	data := macArgs{first: a.first, firstSize: a.firstSize, second: a.second, secondSize: a.secondSize, third: a.third, thirdSize: a.thirdSize}
	writeDigest(t, a.digestOut, a.digestSize, sha1Kind.mac(t, key, data))
	return abi.StatusSuccess
}

func xeKeysHmacSha(t *kernel.Thread, a keyedMACArgs[uint16]) abi.Status {
	if key := keyOf(a.key); len(key) == aes.BlockSize {
		return a.write(t, key)
	}
	return abi.StatusUnsuccessful
}

func xeKeysHmacShaUsingKey(t *kernel.Thread, a keyedMACArgs[abi.Ptr]) abi.Status {
	if a.key == 0 {
		return abi.StatusInvalidParameter
	}
	return a.write(t, reveal(t, a.key))
}

func newAES(key []byte) cipher.Block { return mustCipher(aes.NewCipher(key)) }

// reveal reads a key that XeKeysObscureKey has written.
func reveal(t *kernel.Thread, obscured abi.Ptr) []byte {
	key := t.ReadBytes(obscured, aes.BlockSize)
	newAES(keyOf(obfuscationKey)).Decrypt(key, key)
	return key
}

func xeKeysObscureKey(t *kernel.Thread, a struct{ key, obscuredOut abi.Ptr }) abi.Status {
	t.Transform(a.key, a.obscuredOut, aes.BlockSize, func(key []byte) { newAES(keyOf(obfuscationKey)).Encrypt(key, key) })
	return abi.StatusSuccess
}

func xeKeysAESCBCUsingKey(t *kernel.Thread, a chainArgs) abi.Status {
	chainWith(t, newAES(reveal(t, a.state)), a)
	return abi.StatusSuccess
}

func xeKeysGetConsoleID(t *kernel.Thread, a struct{ idOut, digitsOut abi.Ptr }) abi.Status {
	if a.idOut != 0 {
		t.WriteBytes(a.idOut, []byte(consoleID))
	}
	if a.digitsOut != 0 {
		t.WriteBytes(a.digitsOut, []byte(consoleIDDigits))
	}
	return abi.StatusSuccess
}

func xeKeysConsolePrivateKeySign(t *kernel.Thread, a struct{ digest, signatureOut abi.Ptr }) uint32 {
	if a.digest == 0 || a.signatureOut == 0 {
		return 0
	}
	t.WriteBytes(a.signatureOut, keyOf(certificateKey))
	return 1
}
