/* A Tags step in Launch Instance. The tags reach Nova in a scheduler hint. */
(function () {
  'use strict';

  var WORKFLOW = 'horizon.dashboard.project.workflow.launch-instance.workflow';
  var NOVA = 'horizon.app.core.openstack-service-api.nova';
  // Why the last launch failed, which Horizon's own service does not hand on.
  var failure = null;

  angular
    .module('horizon.dashboard.project.ec2-tags', [])
    .config(config)
    .controller('LaunchInstanceEc2TagsController', Controller);

  config.$inject = ['$injector', '$provide', '$httpProvider'];

  function config($injector, $provide, $httpProvider) {
    if ($injector.has(WORKFLOW + 'Provider')) {
      $provide.decorator(WORKFLOW, ['$delegate', '$window', addStep]);
      $provide.decorator(NOVA, ['$delegate', '$q', reportRefusals]);
      $httpProvider.interceptors.push(['$q', noteFailures]);
    }
  }

  function addStep(workflow, $window) {
    workflow.append({
      id: 'ec2-tags',
      title: gettext('Tags'),
      templateUrl: $window.STATIC_URL + 'ec2_tags/launch.html',
      helpUrl: $window.STATIC_URL + 'ec2_tags/launch.help.html',
      formName: 'launchInstanceEc2TagsForm'
    });
    return workflow;
  }

  function noteFailures($q) {
    return {
      responseError: function (response) {
        var request = response.config || {};
        if (request.method === 'POST' && /api\/nova\/servers\/$/.test(request.url)) {
          failure = response;
        }
        return $q.reject(response);
      }
    };
  }

  /* A rejection keeps the wizard open, and shows the cause above all that was typed. */
  function reportRefusals(nova, $q) {
    var createServer = nova.createServer;
    nova.createServer = function (server) {
      failure = null;
      return createServer(server).then(function (result) {
        var hasTags = (server.scheduler_hints || {}).ec2_tags;
        if (!(failure && (hasTags || /\btag/i.test(failure.data)))) {
          return result;
        }
        $('.modal').scrollTop(0);
        // Only the text: the wizard would print the whole request of a lost connection.
        var isText = angular.isString(failure.data) && failure.data;
        return $q.reject({data: isText ? failure.data : gettext('The connection was lost. Look for the instance before you try again.')});
      });
    };
    return nova;
  }

  Controller.$inject = [
    '$scope',
    '$timeout',
    '$window',
    'horizon.framework.util.http.service',
    'horizon.framework.widgets.wizard.events'
  ];

  function Controller($scope, $timeout, $window, http, wizardEvents) {
    var ctrl = this;
    var lastCheck = null;
    ctrl.completions = $window.WEBROOT + 'project/ec2_tags/completions/?for_instance';
    ctrl.rows = null;
    ctrl.load = load;
    load();

    function load() {
      ctrl.problem = null;
      http.get('/project/ec2_tags/launch/').then(function (response) {
        ctrl.rows = response.data.keys.concat({});
        ctrl.notes = response.data.notes;
      }, function (response) {
        ctrl.problem = response.data && response.data.problem || gettext('Tags are not available.');
      });
    }

    /* Once the typing pauses, ask what the policies make of these tags. */
    $scope.$watch(typedTags, function (tags, before) {
      if (tags === before) { return; }
      $timeout.cancel(lastCheck);
      var check = lastCheck = $timeout(function () {
        http.get('/project/ec2_tags/launch/', {params: tags}).then(function (response) {
          if (check === lastCheck) {
            ctrl.notes = response.data.notes;
            ctrl.refusals = response.data.refusals;
          }
        }, angular.noop);
      }, 400);
    }, true);

    function typedTags() {
      return {
        key: filledRows().map(function (row) { return row.key; }),
        value: filledRows().map(function (row) { return row.value || ''; })
      };
    }

    $scope.$watch(function repeatedKey() {
      return filledRows().map(function (row) { return row.key; }).find(function (key, index, keys) {
        return keys.indexOf(key) !== index;
      });
    }, function (key) {
      ctrl.repeatedKey = key;
      $scope.launchInstanceEc2TagsForm.$setValidity('distinct', !key);
    });

    $scope.$on(wizardEvents.BEFORE_SUBMIT, function () {
      var hints = $scope.model.newInstanceSpec.scheduler_hints;
      var tags = filledRows().map(function (row) { return [row.key, row.value || '']; });
      delete hints.ec2_tags;
      if (tags.length) {
        hints.ec2_tags = JSON.stringify(Object.fromEntries(tags));
      }
    });

    /* A required key that is left empty gets its default, or is refused by name. */
    function filledRows() {
      return (ctrl.rows || []).filter(function (row) {
        return row.help ? row.value : row.key;
      });
    }
  }
})();
