package azstore

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/levee/levee/storage"
)

const publicCloud = "core.windows.net"

// clouds are the domains under which Azure serves storage accounts.
var clouds = []string{publicCloud, "core.chinacloudapi.cn", "core.usgovcloudapi.net"}

var (
	accountPattern = regexp.MustCompile(`^[a-z0-9]{3,24}$`)
	hostPattern    = regexp.MustCompile(`^([a-z0-9$][a-z0-9-]*)@([a-z0-9]{3,24})\.dfs\.(.+)$`)
)

// checkName refuses what Azure may take for another name: it reads a backslash
// as a slash, so `a/..\b` could lead out of a/, and may drop a closing dot.
func checkName(loc storage.Location) error {
	if strings.Contains(loc.Path(), `\`) || strings.Contains(loc.Path()+"/", "./") {
		return errors.New("a name in Azure may not hold a backslash, or end in a dot")
	}
	return nil
}

// An address is the host of a location, taken apart. Locations come from logs
// as well as users, so a URL is only ever built from these checked parts.
type address struct{ container, accountName, cloud string }

func parseAddress(loc storage.Location) (address, error) {
	parts := hostPattern.FindStringSubmatch(loc.Host())
	if parts == nil || !slices.Contains(clouds, parts[3]) {
		return address{}, errors.New("the host is not of the form container@account.dfs." + publicCloud)
	}
	if err := checkName(loc); err != nil {
		return address{}, err
	}
	return address{parts[1], parts[2], parts[3]}, nil
}

// withAccount fills in the configured account where a location has none.
func (p *Provider) withAccount(loc storage.Location) (storage.Location, error) {
	if strings.Contains(loc.Host(), "@") {
		return loc, nil
	}
	own, err := p.own()
	if err != nil {
		return loc, err
	}
	if own.account == "" {
		return loc, errors.New("it names no account: set AZURE_STORAGE_ACCOUNT_NAME, or write abfss://container@account.dfs." + publicCloud)
	}
	container, err := storage.Parse(fmt.Sprintf("abfss://%s@%s.dfs.%s", loc.Host(), own.account, own.cloud()))
	if err != nil {
		return loc, err
	}
	return container.Join(blobName(loc))
}

// blobName is a location's name within its container.
func blobName(loc storage.Location) string { return loc.Path()[1:] }
