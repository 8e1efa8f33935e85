package s3store

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const (
	defaultRegion = "us-east-1"
	maxAttempts   = 8
	replyTimeout  = time.Minute
)

// An account is the clients of one identity.
type account struct {
	identity identity
	endpoint *endpoint
	sts      *sts.Client
	// hasSTS is set once a role has been assumed. From then on, no reply makes
	// the account fall back to its own keys.
	hasSTS atomic.Bool
}

func newAccount(ctx context.Context, opts Options, id identity) (*account, error) {
	cfg, err := loadConfig(ctx, opts, id)
	if err != nil {
		return nil, translate(err)
	}
	chosen := cmp.Or(id.endpoint, opts.Endpoint)
	client := s3.NewFromConfig(cfg, func(o *s3.Options) {
		if chosen != "" {
			o.BaseEndpoint = &chosen
		}
		o.UsePathStyle = !isAmazon(o.BaseEndpoint)
	})
	base := client.Options().BaseEndpoint
	if base != nil && !isEndpoint(*base) {
		return nil, errors.New("the S3 endpoint must be " + wantURL)
	}
	roles := sts.NewFromConfig(cfg, func(o *sts.Options) {
		if id.stsEndpoint != "" {
			o.BaseEndpoint = &id.stsEndpoint
		} else if !isAmazon(base) && (chosen != "" || o.BaseEndpoint == nil) {
			o.BaseEndpoint = base // Amazon knows nothing of another server's keys
		}
	})
	return &account{identity: id, endpoint: newEndpoint(client), sts: roles}, nil
}

func loadConfig(ctx context.Context, opts Options, id identity) (cfg aws.Config, err error) {
	httpClient := opts.HTTPClient
	if opts.Config != nil {
		cfg = opts.Config.Copy()
		httpClient = cmp.Or(httpClient, cfg.HTTPClient)
	}
	if httpClient == nil {
		httpClient = awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConnsPerHost, t.ResponseHeaderTimeout = t.MaxIdleConns, replyTimeout
		})
	}
	cfg.HTTPClient = httpClient
	if opts.Config == nil || id.profile != "" {
		cfg, err = loadEnvironment(ctx, httpClient, config.WithSharedConfigProfile(id.profile),
			config.WithLogger(logging.Nop{}), // the default writes to standard error
			config.WithRegion(cmp.Or(id.region, opts.Region)), config.WithDefaultRegion(cmp.Or(cfg.Region, defaultRegion)))
		if err != nil {
			return cfg, err
		}
		if opts.Config != nil && opts.Config.BaseEndpoint != nil {
			cfg.BaseEndpoint = opts.Config.BaseEndpoint
		}
	}
	cfg.Region = cmp.Or(id.region, opts.Region, cfg.Region, defaultRegion)
	if id.keyIDVar != "" {
		cfg.Credentials = aws.CredentialsProviderFunc(id.keysFromVariables)
	} else if id.profile == "" && opts.Credentials != nil {
		cfg.Credentials = opts.Credentials
	}
	if cfg.Retryer == nil && cfg.RetryMode != aws.RetryModeAdaptive {
		attempts := cmp.Or(cfg.RetryMaxAttempts, maxAttempts)
		cfg.Retryer = func() aws.Retryer { return newRetryer(attempts) }
	}
	return cfg, nil
}

// loadEnvironment reads the variables and the shared files. The SDK refuses any client
// but its own kind if they name a CA bundle. So another is kept from it, and takes
// over at the last step of each request that the SDK makes for credentials.
func loadEnvironment(ctx context.Context, client aws.HTTPClient, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	if _, ofSDK := client.(*awshttp.BuildableClient); ofSDK {
		return config.LoadDefaultConfig(ctx, append(options, config.WithHTTPClient(client))...)
	}
	send := middleware.DeserializeMiddlewareFunc("HostHTTPClient",
		func(ctx context.Context, in middleware.DeserializeInput, _ middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
			reply, metadata, err := smithyhttp.NewClientHandlerWithOptions(client).Handle(ctx, in.Request)
			return middleware.DeserializeOutput{RawResponse: reply}, metadata, err
		})
	divert := func(stack *middleware.Stack) error { return stack.Deserialize.Add(send, middleware.After) }
	cfg, err := config.LoadDefaultConfig(ctx, append(options, config.WithAPIOptions([]func(*middleware.Stack) error{divert}))...)
	cfg.HTTPClient, cfg.APIOptions = client, nil
	return cfg, err
}

// newRetryer tunes the SDK's for long jobs, which one lost request would end:
// it starts sooner, tries more often, and has no quota for racing writers to drain.
func newRetryer(attempts int) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = attempts, ratelimit.None
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(isCutReply))
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return backoff(attempt), nil
		})
	})
}

// isCutReply covers a listing or an error whose body ends early, which the SDK
// takes for a malformed reply and does not retry.
func isCutReply(err error) aws.Ternary {
	if _, ok := errors.AsType[*smithy.DeserializationError](err); ok {
		return aws.TrueTernary
	}
	return aws.UnknownTernary
}

func backoff(attempt int) time.Duration { return rand.N(25 * time.Millisecond << min(attempt, 9)) }

var amazonHost = regexp.MustCompile(`\.(amazonaws\.com(\.cn)?|api\.aws)$`)

func isAmazon(endpoint *string) bool {
	if endpoint == nil {
		return true
	}
	u, err := url.Parse(*endpoint)
	return err == nil && amazonHost.MatchString(u.Hostname())
}
