package xam

import (
	"slices"
	"strings"
	"time"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// The console's own.
const (
	english      = 1
	unitedStates = 103
)

// codes holds two letters for each number from 0, or -- where none is in use.
type codes []string

// The numbers are those that the Xenia project has read from a console.
var (
	onlineCountries = codes(strings.Fields(`
		ZZ AE AL AM AR AT AU AZ BE BG BH BN BO BR BY BZ CA -- CH CL CN CO CR CZ DE DK DO DZ EC EE EG ES FI FO FR GB GE GR GT HK
		HN HR HU ID IE IL IN IQ IR IS IT JM JO JP KE KG KR KW KZ LB LI LT LU LV LY MA MC MK MN MO MV MX MY NI NL NO NZ OM PA PE
		PH PK PL PR PT PY QA RO RU SA SE SG SI SK -- SV SY TH TN TR TT TW UA US UY UZ VE VN YE ZA ZW AF -- AD AO AI -- AG AW BS
		BD BB BJ BM BT BA BW BF BI KH CM CV KY CF TD CX CC KM CG CD CK CI CY DJ DM -- GQ ER ET FK FJ GF PF GA GM GH GI GL GD GP
		-- GG GN GW GY HT JE KI LA LS LR MG MW ML MT MH MQ MR MU YT FM MD ME MS MZ MM NA NR NP AN NC NE NG NU NF -- PW PS PG PN
		RE RW WS SM ST SN RS SC SL SB SO LK SH KN LC PM VC SR SZ TJ TZ TL TG TK TO TM TC TV UG VU VA -- VG WF EH ZM ZZ`))
	onlineLanguages = codes(strings.Fields(`
		zz en ja de fr es it ko zh pt zh pl r da fi nb nl sv cs el h sk id ms ar bg et hr he is kk lt lv ro sl th tr uk vi ps
		sq hy bn be km am fo ka kl sw ky lb mk mt mn ne ur rw wo si tk`))
	languages = codes(strings.Fields(`
		zz en ja de fr es it ko zh pt -- pl r sv tr nb nl zh`))
	locales = codes(strings.Fields(`
		ZZ AU AT BE BR CA CL CN CO CZ DK FI FR DE GR HK HU IN IE IT JP KR MX NL NZ NO PL PT SG SK ZA ES SE CH TW GB US RU ZZ TR
		AR SA IL AE`))
	countries = append(onlineCountries[:otherCountry:otherCountry], "ZZ")
)

// Each list's number for anywhere else. Its code is that of number 0.
const otherLocale, otherCountry, otherOnlineCountry = 38, 111, 236

// dateFormats has a digit for each online country from 5.
const dateFormats = "213133333332321423122333332132230303353132333233533533333333333333233021333335323332350313333333433333335"

func addLocale(table *kernel.Table) {
	const (
		american     = "Always English, in the United States."
		northAmerica = 0xFF
	)
	locale := uint32(slices.Index(locales, "US"))
	table.Add(
		row.Answers("XGetLanguage", american, uint32(english)),
		row.Answers("XamGetLanguage", american, uint32(english)),
		row.Answers("XamGetLocale", american, locale),
		row.Answers("XamGetLocaleEx", american, locale),
		row.Answers("XGetGameRegion", "Always North America.", uint32(northAmerica)),
		row.Partial("XamFormatDateString", american, formatTime("01/02/2006")),
		row.Partial("XamFormatTimeString", american, formatTime("15:04")),

		row.Full("XamGetCountryString", countries.write),
		row.Full("XamGetOnlineCountryString", onlineCountries.write),
		row.Full("XamGetLanguageString", languages.write),
		row.Full("XamGetOnlineLanguageString", onlineLanguages.write),
		row.Full("XamGetLocaleString", locales.write),
		row.Full("XamGetLanguageLocaleString", writePair(languages, locales)),
		row.Full("XamGetOnlineLanguageAndCountryString", writePair(onlineLanguages, onlineCountries)),

		row.Full("XamGetOnlineCountryFromLocale", convert(locales, onlineCountries, 0, map[uint8]uint32{0: 2, otherLocale: otherOnlineCountry})),
		row.Full("XamGetLocaleFromOnlineCountry", convert(onlineCountries, locales, 0, map[uint8]uint32{otherOnlineCountry: otherLocale})),
		row.Full("XamGetCountryFromOnlineCountry", convert(onlineCountries, countries, 0, map[uint8]uint32{otherOnlineCountry: otherCountry})),
		// Simplified Chinese has the code of traditional.
		row.Full("XamGetLanguageFromOnlineLanguage", convert(onlineLanguages, languages, english, map[uint8]uint32{10: 17})),
		row.Full("XamGetLocaleDateFormat", func(_ *kernel.Thread, a idArgs) uint32 {
			const first, usual = 5, 3
			if i := int(a.id) - first; i >= 0 && i < len(dateFormats) {
				return uint32(dateFormats[i] - '0')
			}
			return usual
		}),
	)
}

// at returns "" for a number that is not in use.
func (c codes) at(id uint8) string {
	if int(id) >= len(c) || c[id] == "--" {
		return ""
	}
	return c[id]
}

func (c codes) write(t *kernel.Thread, a struct {
	id       uint8
	capacity int32
	textOut  abi.Ptr
}) abi.HResult {
	return writeCodes(t, a.textOut, a.capacity, c.at(a.id))
}

type pairArgs struct {
	language, locale uint8
	capacity         int32
	textOut          abi.Ptr
}

func writePair(first, second codes) func(*kernel.Thread, pairArgs) abi.HResult {
	return func(t *kernel.Thread, a pairArgs) abi.HResult {
		return writeCodes(t, a.textOut, a.capacity, first.at(a.language), second.at(a.locale))
	}
}

func writeCodes(t *kernel.Thread, out abi.Ptr, capacity int32, parts ...string) abi.HResult {
	text := strings.Join(parts, "-")
	switch {
	case capacity < 0:
		return invalidArgument
	case slices.Contains(parts, ""):
		return abi.ErrorNotFound.HResult()
	case len(text) >= int(capacity):
		return abi.ErrorInsufficientBuffer.HResult()
	}
	t.WriteTerminated(out, abi.WideChars, uint32(capacity), abi.Wide(text))
	return abi.ResultOK
}

type idArgs struct{ id uint8 }

// convert gives the number that has the same code in another list, or otherwise if that lacks it.
func convert(from, to codes, otherwise uint32, exceptions map[uint8]uint32) func(*kernel.Thread, idArgs) uint32 {
	return func(_ *kernel.Thread, a idArgs) uint32 {
		code := from.at(a.id)
		switch i := slices.Index(to, code); {
		case exceptions[a.id] != 0:
			return exceptions[a.id]
		case code == "":
			return 0
		case i >= 0:
			return uint32(i)
		}
		return otherwise
	}
}

type formatTimeArgs struct {
	_         uint32 // the user
	time      abi.Time
	stringOut abi.Ptr
	capacity  uint32
}

func formatTime(layout string) func(*kernel.Thread, formatTimeArgs) kernel.Void {
	return row.Proc(func(t *kernel.Thread, a formatTimeArgs) {
		text := time.Unix(int64(a.time/abi.TicksPerSecond)-abi.UnixEpoch, 0).UTC().Format(layout)
		t.WriteTerminated(a.stringOut, abi.WideChars, a.capacity, abi.Wide(text))
	})
}
